use super::*;

pub fn examples() -> Vec<Examples> {
    vec![pod_gets_node(), no_surplus_node(), limits_hold()]
}

fn cpus(count: u64) -> Resources {
    Resources::from_iter([(Resources::CPU, count * 1000)])
}

/// A pool whose class is Ready, in a cloud that sells the types of [`Builder::selling`].
fn open_pool() -> Builder {
    let mut class = NodeClass { meta: meta("class", time(0)), ..NodeClass::default() };
    set(&mut class.conditions, Conditions::READY, Status::True, time(0));
    let template = NodeTemplate { node_class: "class".into(), ..NodeTemplate::default() };
    let builder = live().selling().event(Event::NodeClass(Change::seen(class)));
    builder.pool(move |pool| pool.template = Some(template.clone()))
}

impl Builder {
    fn template(self, edit: impl Fn(&mut NodeTemplate) + 'static) -> Self {
        self.pool(move |pool| edit(pool.template.as_mut().unwrap()))
    }

    fn demanding(self, edit: impl Fn(&mut Placement) + 'static) -> Self {
        self.pod("web", move |pod, _| {
            let mut placement =
                Placement { requests: cpus(1), terms: vec![Vec::new()], ..Placement::default() };
            edit(&mut placement);
            (pod.placement, pod.unschedulable) = (Some(Shared::new(placement)), true);
        })
    }

    fn selecting(self, key: &'static str, value: &'static str) -> Self {
        self.demanding(move |it| it.terms[0].push(NodeRequirement::equal_to(key, value)))
    }

    fn nominate(self, claim: &str) -> Self {
        self.event(Event::KubeEvent(Arc::new(KubeEvent {
            kind: Some(Kind::Pod),
            object: "ns/web".into(),
            reason: "Nominated".into(),
            message: format!("Pod should schedule on: nodeclaim/{claim}"),
            ..KubeEvent::default()
        })))
    }

    /// As [`Builder::launch`], of an instance with two CPUs.
    fn launch_sized(self, name: &str) -> Self {
        let sized = |it: &mut Claim, _| (it.capacity, it.allocatable) = (cpus(2), cpus(2));
        self.claim(name, sized).launch(name)
    }

    fn limit(self, resource: &'static str, amount: u64) -> Self {
        self.pool(move |pool| pool.limits = Resources::from_iter([(resource, amount)]))
    }
}

fn pod_gets_node() -> Examples {
    let pending = |pool: Builder| pool.demanding(|_| {});
    let tainted =
        || open_pool().template(|it| it.taints = vec![taint("gpu", TaintEffect::NoSchedule)]);
    let tolerating = |it: &mut Placement| it.tolerations = vec![TaintToleration::default()];
    let in_teams = || {
        open_pool().template(|it| it.requirements = vec![NodeRequirement::equal_to("team", "a")])
    };
    let full =
        open_pool().limit(Resources::CPU, 3000).launch_sized("a").register("a").initialize("a");
    let with_volume = || open_pool().demanding(|it| it.has_other_demands = true);
    let no_capacity = CallOutcome::Refused { code: "InsufficientInstanceCapacity".into() };
    let refused =
        pending(open_pool()).call("CreateFleet", "a", move |it| it.outcome = no_capacity.clone());
    let for_team = |team: &'static str| {
        let label = move |it: &mut Claim, _| _ = it.meta.labels.insert("team".into(), team.into());
        in_teams().selecting("team", "a").claim("a", label).launch("a")
    };
    let of_tainted_pool = pending(open_pool())
        .event(Event::Pool(Change::seen(Pool {
            meta: meta("gpus", time(0)),
            template: Some(NodeTemplate {
                taints: vec![taint("gpu", TaintEffect::NoSchedule)],
                ..NodeTemplate::default()
            }),
            ..Pool::default()
        })))
        .claim("a", |it, _| _ = it.meta.labels.insert(keys::NODE_POOL.into(), "gpus".into()))
        .launch("a");
    of(POD_GETS_NODE)
        .holds("a node is launched", pending(open_pool()).join("a").run("web", "a").end(100))
        .holds(
            "the node is slow to start",
            pending(open_pool())
                .launch("a")
                .at(55)
                .register("a")
                .initialize("a")
                .run("web", "a")
                .end(100),
        )
        .breaks_unless_stalled("nothing is launched", pending(open_pool()), 100)
        .breaks("it tolerates the pool's taint", tainted().demanding(tolerating).end(100))
        .breaks("it selects a zone", open_pool().selecting(keys::ZONE, "zone-a").end(100))
        .breaks("it selects what the pool requires", in_teams().selecting("team", "a").end(100))
        .breaks("a claim does not launch", pending(open_pool()).create("a").end(100))
        .breaks("only another team's node is starting", for_team("b").end(100))
        .breaks("only a node that repels it is starting", of_tainted_pool.end(100))
        .no_finding("its own team's node is starting", for_team("a").end(100))
        .breaks("its node cannot take it", with_volume().nominate("a").join("a").end(100))
        .not_shown("it does not tolerate the pool's taint", pending(tainted()).end(100))
        .not_shown(
            "it selects a missing zone",
            open_pool().selecting(keys::ZONE, "zone-z").end(100),
        )
        .not_shown("it selects another team", in_teams().selecting("team", "b").end(100))
        .not_shown(
            "it selects a label that no pool gives",
            open_pool().selecting("team", "a").end(100),
        )
        .not_shown(
            "no type is large enough",
            open_pool().demanding(|it| it.requests = cpus(9)).end(100),
        )
        .not_shown("the pool is at its limit", pending(full).end(100))
        .not_shown("it has a volume", with_volume().end(100))
        .not_shown("the cloud's types are unknown", pending(live()).end(100))
        .no_finding("EC2 has no capacity", refused.end(100))
        .no_finding("it is deleted in time", pending(open_pool()).at(20).exit("web").end(100))
}

fn no_surplus_node() -> Examples {
    let gated = || live().gates(&[]);
    let waiting = || gated().demanding(|_| {});
    let doubled = |first: Builder| {
        let second = first.at(10).launch_sized("b");
        second.at(15).register("a").initialize("a").run("web", "a").register("b").initialize("b")
    };
    let replicas = |count| gated().pool(move |pool| pool.replicas = Some(count));
    let replaced = replicas(1).join("a").at(30).mark("a", Conditions::DRIFTED);
    let replaced = replaced.at(40).pick("a", Drifted, &["b"]).launch("b");
    let moving = waiting().join("a").run("web", "a").at(60).request_deletion("a").begin_drain("a");
    of(NO_SURPLUS_NODE)
        .holds("a pod is pending", waiting().join("a").run("web", "a").end(30))
        .holds("a node is being deleted", moving.join("b").run("next", "b").end(80))
        .holds("a static pool lacks a replica", replicas(2).join("a").join("b").end(30))
        .holds("a static pool replaces a node", replaced.clone().end(60))
        .breaks_unless_stalled("no pod is pending", gated().join("a"), 30)
        .breaks("a starting node has room", doubled(waiting().launch_sized("a")).end(30))
        .breaks("a static pool is full", replicas(1).join("a").join("b").end(30))
        .breaks("a static pool deletes its replacement", replaced.at(45).delete("b").end(60))
        .not_shown("the starting node seemed too small", doubled(waiting().launch("a")).end(30))
        .not_shown("the pod is deleted", waiting().join("a").exit("web").end(30))
        .not_shown("capacity buffers are on", live().gates(&["CapacityBuffer"]).join("a").end(30))
}

fn limits_hold() -> Examples {
    let two_nodes = |pool: Builder| pool.at(60).launch_sized("a").at(70).launch_sized("b");
    let limited = |resource, amount| two_nodes(live().limit(resource, amount));
    let deleting = limited(Resources::NODES, 1).at(65).request_deletion("a");
    let lowered = limited(Resources::NODES, 2).at(70).limit(Resources::NODES, 1);
    of(LIMITS_HOLD)
        .holds("the pool reaches its limit", limited(Resources::CPU, 4000).end(90))
        .breaks_unless_stalled("one CPU too many", limited(Resources::CPU, 3000), 90)
        .breaks("one node too many", limited(Resources::NODES, 1).end(90))
        .not_shown("the first node is deleting", deleting.end(90))
        .not_shown("the limit is lowered during the launch", lowered.end(90))
        .no_finding("there is no limit", two_nodes(live()).end(90))
}
