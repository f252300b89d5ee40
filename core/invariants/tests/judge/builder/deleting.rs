//! The steps of a disruption and a deletion.

use super::*;

impl Builder {
    pub fn log(self, line: LogLine) -> Self {
        self.event(Event::Log(line.into()))
    }

    pub fn decide(self, name: &str, reason: DisruptionReason, replacements: &[&str]) -> Self {
        let id = Some(format!("{name}-{}", self.second));
        let candidates = vec![Candidate { node: node_of(name), claim: Some(name.into()) }];
        let command = Command {
            id: id.clone(),
            reason: Some(reason),
            candidates,
            replacements: replacements.len() as u32,
        };
        let builder = self.log(LogLine {
            reconcile_id: id.clone(),
            claim: None,
            ..line(name, Fact::Decided(command))
        });
        replacements.iter().fold(builder, |builder, new| {
            builder.log(LogLine {
                reconcile_id: id.clone(),
                ..line(new, Fact::Created { replacement: true })
            })
        })
    }

    pub fn pick(self, name: &str, reason: DisruptionReason, replacements: &[&str]) -> Self {
        let builder = self.decide(name, reason, replacements).taint(name);
        replacements.iter().fold(builder, |builder, new| builder.create(new))
    }

    pub fn taint(self, name: &str) -> Self {
        self.node(name, |it, _| {
            it.taints = [taint(keys::DISRUPTED_TAINT, TaintEffect::NoSchedule)].into()
        })
    }

    pub fn untaint(self, name: &str) -> Self {
        self.node(name, |node, _| node.taints.clear())
    }

    pub fn write(
        self,
        verb: Verb,
        resource: &'static str,
        object: &str,
        grace_seconds: Option<i64>,
    ) -> Self {
        let write = write(verb, resource, object);
        self.step(move |_, sent| {
            Event::ApiWrite(ApiWrite { sent, grace_seconds, ..write.clone() }.into())
        })
    }

    pub fn request_deletion(self, name: &str) -> Self {
        let builder = self.script(Script::Delete { kind: Kind::Claim, name: name.into() });
        builder.claim(name, |claim, now| claim.meta.deleting = Some(now))
    }

    /// The controller deletes the claim.
    pub fn delete(self, name: &str) -> Self {
        let builder = self.write(Verb::Delete, "nodeclaims", name, None);
        builder.claim(name, |claim, now| claim.meta.deleting = Some(now))
    }

    pub fn begin_drain(self, name: &str) -> Self {
        let builder = self.write(Verb::Delete, "nodes", &node_of(name), None);
        builder.node(name, |node, now| node.meta.deleting = Some(now)).taint(name)
    }

    pub fn grace_period(self, name: &str, seconds: i64) -> Self {
        self.claim(name, move |claim, _| claim.termination_grace = Some(secs(seconds)))
    }

    pub fn evict(self, pod: &str) -> Self {
        let builder = self.write(Verb::Create, "pods/eviction", &format!("ns/{pod}"), None);
        builder.pod(pod, |pod, now| pod.meta.deleting = Some(now + secs(pod.grace_seconds)))
    }

    pub fn force_delete(self, pod: &str, grace: i64) -> Self {
        let builder = self.write(Verb::Delete, "pods", &format!("ns/{pod}"), Some(grace));
        builder.pod(pod, move |pod, now| pod.meta.deleting = Some(now + secs(grace)))
    }

    pub fn exit(self, pod: &str) -> Self {
        let name = format!("ns/{pod}");
        self.step(move |cluster, _| Event::Pod(Change::Gone(cluster.pods[&name].clone())))
    }

    pub fn terminate(self, name: &str) -> Self {
        self.call("TerminateInstances", name, |_| {}).instance(name, InstanceState::Terminated)
    }

    pub fn release_node(self, claim: &str) -> Self {
        let name = node_of(claim);
        let builder = self.write(Verb::Patch, "nodes", &name, None);
        builder.step(move |cluster, _| Event::Node(Change::Gone(cluster.nodes[&name].clone())))
    }

    pub fn release_claim(self, name: &str) -> Self {
        self.write(Verb::Patch, "nodeclaims", name, None).strip_claim(name)
    }

    /// The claim goes with no write of the controller.
    pub fn strip_claim(self, name: &str) -> Self {
        let name = name.to_owned();
        self.step(move |cluster, _| Event::Claim(Change::Gone(cluster.claims[&name].clone())))
    }

    /// Takes two seconds.
    pub fn tear_down(self, name: &str) -> Self {
        self.terminate(name).after(1).release_node(name).after(1).release_claim(name)
    }

    /// The drain of `web` and all that follows, in five seconds.
    pub fn finish(self, name: &str) -> Self {
        self.evict("web").after(2).exit("web").after(1).tear_down(name)
    }
}
