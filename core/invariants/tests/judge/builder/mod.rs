//! Builds small histories. Steps may be given in any order: each happens at the second that
//! [`Builder::at`] last named. The claim `a` has the Node `node-a` and the instance `i-a`.

mod deleting;
mod faults;
mod joining;
mod presets;

use std::{rc::Rc, sync::Arc};

use jiff::{SignedDuration, Timestamp};
use plumbline_history::*;
pub use presets::*;

#[derive(Clone)]
pub struct Builder {
    header: Header,
    second: i64,
    steps: Vec<(i64, Step)>,
}

type Step = Rc<dyn Fn(&Cluster, Timestamp) -> Event>;

pub const ALL_SOURCES: [Source; 14] = {
    use Source::*;
    [
        Claims,
        Nodes,
        Pods,
        Pools,
        NodeClasses,
        Workloads,
        PodBudgets,
        VolumeAttachments,
        KubeEvents,
        Instances,
        CloudCalls,
        Queue,
        ApiWrites,
        Log,
    ]
};

pub fn secs(seconds: i64) -> SignedDuration {
    SignedDuration::from_secs(seconds)
}

pub fn time(second: i64) -> Timestamp {
    Timestamp::from_second(1_767_225_600 + second).unwrap()
}

/// A local run of v1.14.0, with a pool and a node class.
pub fn live() -> Builder {
    let header = Header {
        scenario: Some(ScenarioInfo::default()),
        coverage: ALL_SOURCES.into(),
        limits: Limits {
            reaction: secs(30),
            join: secs(60),
            initialize: secs(90),
            deletion: secs(120),
        },
        ..Header::default()
    };
    let class = NodeClass { meta: meta("class", time(0)), ..NodeClass::default() };
    let builder = Builder { header, ..offline() }.release("v1.14.0").start_controller();
    builder.pool(|_| {}).event(Event::NodeClass(Change::seen(class)))
}

/// Logs and dumps of an unknown release.
pub fn offline() -> Builder {
    Builder { header: Header::default(), second: 0, steps: Vec::new() }
}

impl Builder {
    pub fn at(self, second: i64) -> Self {
        Self { second, ..self }
    }

    pub fn after(self, seconds: i64) -> Self {
        Self { second: self.second + seconds, ..self }
    }

    pub fn header(mut self, edit: impl FnOnce(&mut Header)) -> Self {
        edit(&mut self.header);
        self
    }

    pub fn release(self, version: &str) -> Self {
        self.header(|it| it.autoscaler = Autoscaler::Karpenter { version: version.parse().ok() })
    }

    /// The controller is known to have been started with these gates on.
    pub fn gates(self, gates: &[&str]) -> Self {
        let feature_gates = gates.iter().map(|gate| (gate.to_string(), true)).collect();
        self.header(|it| {
            it.controller = Some(ControllerConfig { feature_gates, ..Default::default() })
        })
    }

    /// The cloud sells a `c5.large`, and a `c5.4xlarge` at eight times its size and price.
    pub fn selling(self) -> Self {
        let offered = |(name, size): (&str, u64)| OfferedType {
            name: name.into(),
            architecture: "amd64".into(),
            capacity: Resources::from_iter([(Resources::CPU, size * 2000)]),
            on_demand_price: size * 85_000,
            spot_prices: [("zone-a".into(), size * 30_000)].into(),
        };
        let types = [("c5.large", 1), ("c5.4xlarge", 8)].map(offered);
        self.header(|it| it.instance_types = types.into())
    }

    pub fn without(self, source: Source) -> Self {
        self.header(|it| _ = it.coverage.remove(&source))
    }

    pub fn step(mut self, step: impl Fn(&Cluster, Timestamp) -> Event + 'static) -> Self {
        self.steps.push((self.second, Rc::new(step)));
        self
    }

    pub fn event(self, event: Event) -> Self {
        self.step(move |_, _| event.clone())
    }

    pub fn script(self, step: Script) -> Self {
        self.event(Event::Script(step))
    }

    pub fn claim(self, name: &str, edit: impl Fn(&mut Claim, Timestamp) + 'static) -> Self {
        let name = name.to_owned();
        self.step(move |cluster, now| {
            let mut claim =
                current(&cluster.claims, &name).unwrap_or_else(|| new_claim(&name, now));
            edit(&mut claim, now);
            Event::Claim(Change::seen(claim))
        })
    }

    pub fn node(self, claim: &str, edit: impl Fn(&mut Node, Timestamp) + 'static) -> Self {
        let claim = claim.to_owned();
        self.step(move |cluster, now| {
            let mut node =
                current(&cluster.nodes, &node_of(&claim)).unwrap_or_else(|| new_node(&claim, now));
            edit(&mut node, now);
            Event::Node(Change::seen(node))
        })
    }

    pub fn pod(self, name: &str, edit: impl Fn(&mut Pod, Timestamp) + 'static) -> Self {
        let name = format!("ns/{name}");
        self.step(move |cluster, now| {
            let fresh = || Pod { meta: meta(&name, now), grace_seconds: 30, ..Pod::default() };
            let mut pod = current(&cluster.pods, &name).unwrap_or_else(fresh);
            edit(&mut pod, now);
            Event::Pod(Change::seen(pod))
        })
    }

    pub fn pool(self, edit: impl Fn(&mut Pool) + 'static) -> Self {
        self.step(move |cluster, now| {
            let fresh = || Pool {
                meta: meta("pool", now),
                consolidate_after: Some(secs(0)),
                ..Pool::default()
            };
            let mut pool = current(&cluster.pools, "pool").unwrap_or_else(fresh);
            edit(&mut pool);
            Event::Pool(Change::seen(pool))
        })
    }

    /// The scenario completes at this second.
    pub fn end(self, second: i64) -> Self {
        self.at(second).script(Script::End(Ending::Completed))
    }

    /// The harness lost all the time before this second, and the scenario completes then.
    pub fn stall_until(self, second: i64) -> Self {
        self.at(second).event(Event::Stall(secs(second))).end(second)
    }

    pub fn history(&self) -> History {
        let mut steps = self.steps.clone();
        steps.sort_by_key(|(second, _)| *second);
        let mut cluster = Cluster::default();
        let record = |(second, step): (i64, Step)| {
            let event = step(&cluster, time(second));
            cluster.apply(&event);
            Record { at: time(second), event }
        };
        History { header: self.header.clone(), records: steps.into_iter().map(record).collect() }
    }
}

fn current<T: Clone>(objects: &Objects<T>, name: &str) -> Option<T> {
    objects.get(name).cloned().map(Arc::unwrap_or_clone)
}

pub fn node_of(claim: &str) -> String {
    format!("node-{claim}")
}

pub fn instance_of(claim: &str) -> InstanceId {
    InstanceId(format!("i-{claim}"))
}

pub fn provider_id(claim: &str) -> Option<String> {
    Some(format!("aws:///zone-a/i-{claim}"))
}

pub fn meta(name: &str, now: Timestamp) -> Meta {
    Meta { name: name.into(), uid: format!("uid-{name}"), created: Some(now), ..Meta::default() }
}

pub fn set(conditions: &mut Conditions, kind: &str, status: Status, now: Timestamp) {
    conditions
        .0
        .insert(kind.into(), Condition { status, since: Some(now), ..Condition::default() });
}

pub fn taint(key: &str, effect: TaintEffect) -> Taint {
    Taint { key: key.into(), value: String::new(), effect }
}

fn new_claim(name: &str, now: Timestamp) -> Claim {
    let mut claim =
        Claim { meta: meta(name, now), node_class: Some("class".into()), ..Claim::default() };
    claim.meta.labels.insert(keys::NODE_POOL.into(), "pool".into());
    claim.meta.finalizers.push(keys::TERMINATION_FINALIZER.into());
    for step in [Conditions::LAUNCHED, Conditions::REGISTERED, Conditions::INITIALIZED] {
        set(&mut claim.conditions, step, Status::Unknown, now);
    }
    claim
}

fn new_node(claim: &str, now: Timestamp) -> Node {
    let mut node = Node {
        meta: meta(&node_of(claim), now),
        provider_id: provider_id(claim),
        ..Node::default()
    };
    node.meta.labels.insert(keys::NODE_POOL.into(), "pool".into());
    node.taints.push(taint(keys::UNREGISTERED_TAINT, TaintEffect::NoExecute));
    node
}
