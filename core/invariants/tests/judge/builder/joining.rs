//! The steps from a claim to a node that runs pods.

use super::*;

impl Builder {
    pub fn create(self, name: &str) -> Self {
        self.claim(name, |_, _| {})
    }

    pub fn mark(self, name: &str, condition: &'static str) -> Self {
        self.claim(name, move |it, now| set(&mut it.conditions, condition, Status::True, now))
    }

    pub fn drift(self, name: &str, reason: &'static str) -> Self {
        self.claim(name, move |claim, now| {
            let drifted = Condition {
                status: Status::True,
                reason: reason.into(),
                since: Some(now),
                ..Condition::default()
            };
            claim.conditions.0.insert(Conditions::DRIFTED.into(), drifted);
        })
    }

    pub fn instance(self, name: &str, state: InstanceState) -> Self {
        let id = instance_of(name);
        self.step(move |cluster, now| {
            let launched = cluster.instances.get(&id).map_or(Some(now), |it| it.launched);
            let tags = [keys::NODE_POOL, keys::NODE_CLASS, keys::CLUSTER_TAG];
            let tags = tags.map(|key| (key.into(), "ours".into())).into();
            let (id, offering) = (id.clone(), offering());
            Event::Instance(Arc::new(Instance {
                id,
                state,
                launched,
                tags,
                offering,
                ..Instance::default()
            }))
        })
    }

    pub fn call(
        self,
        action: &'static str,
        name: &str,
        edit: impl Fn(&mut CloudCall) + 'static,
    ) -> Self {
        let id = instance_of(name);
        self.step(move |_, sent| {
            let mut call = CloudCall {
                sent,
                service: "ec2".into(),
                action: action.into(),
                outcome: CallOutcome::Answered,
                dry_run: false,
                instances: vec![id.clone()],
                offerings: Vec::new(),
            };
            edit(&mut call);
            Event::CloudCall(call.into())
        })
    }

    pub fn fleet(self, name: &str) -> Self {
        self.call("CreateFleet", name, |_| {}).instance(name, InstanceState::Running)
    }

    pub fn bind(self, name: &str, instance: &str) -> Self {
        let id = provider_id(instance);
        self.claim(name, move |claim, now| {
            claim.provider_id = id.clone();
            set(&mut claim.conditions, Conditions::LAUNCHED, Status::True, now);
        })
    }

    /// Takes a second.
    pub fn launch(self, name: &str) -> Self {
        self.create(name).after(1).fleet(name).bind(name, name)
    }

    pub fn register(self, name: &str) -> Self {
        let owner = Owner { kind: "NodeClaim".into(), name: name.into() };
        let builder = self.node(name, move |node, _| {
            node.taints.retain(|taint| taint.key != keys::UNREGISTERED_TAINT);
            node.meta.finalizers.push(keys::TERMINATION_FINALIZER.into());
            node.meta.owners.push(owner.clone());
            node.meta.labels.insert(keys::REGISTERED.into(), "true".into());
        });
        builder.claim(name, |claim, now| {
            claim.node = Some(node_of(&claim.meta.name));
            set(&mut claim.conditions, Conditions::REGISTERED, Status::True, now);
        })
    }

    pub fn ready(self, name: &str, status: Status) -> Self {
        self.node(name, move |it, now| set(&mut it.conditions, Conditions::READY, status, now))
    }

    pub fn initialize(self, name: &str) -> Self {
        let builder = self.ready(name, Status::True);
        let builder = builder
            .node(name, |it, _| _ = it.meta.labels.insert(keys::INITIALIZED.into(), "true".into()));
        builder.mark(name, Conditions::INITIALIZED)
    }

    /// Takes five seconds.
    pub fn join(self, name: &str) -> Self {
        self.launch(name).after(2).register(name).after(2).initialize(name)
    }

    pub fn run(self, pod: &str, claim: &str) -> Self {
        let node = Some(node_of(claim));
        self.pod(pod, move |pod, now| {
            (pod.node, pod.started) = (node.clone(), Some(now));
            (pod.phase, pod.ready) = (PodPhase::Running, true);
        })
    }

    pub fn run_daemon(self, pod: &str, claim: &str) -> Self {
        let owner = Owner { kind: "DaemonSet".into(), name: pod.into() };
        self.pod(pod, move |pod, _| pod.meta.owners.push(owner.clone())).run(pod, claim)
    }

    /// One that selects every pod.
    pub fn pod_budget(self, disruptions_allowed: i32) -> Self {
        let (meta, match_labels) = (meta("ns/pdb", time(0)), Some([].into()));
        let budget = PodBudget { meta, match_labels, disruptions_allowed, ..PodBudget::default() };
        self.event(Event::PodBudget(Change::seen(budget)))
    }

    pub fn budget(self, nodes: &'static str) -> Self {
        self.pool(move |pool| {
            pool.budgets = vec![Budget { nodes: nodes.into(), ..Budget::default() }]
        })
    }
}
