//! Made-up histories with exact times.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use plumbline_history::*;

pub fn time(seconds: f64) -> Timestamp {
    let start: Timestamp = "2026-01-05T10:00:00Z".parse().unwrap();
    start + SignedDuration::from_millis((seconds * 1000.0).round() as i64)
}

pub fn info(name: &str) -> ScenarioInfo {
    ScenarioInfo {
        name: name.into(),
        summary: "A made-up scenario.".into(),
        profiles: vec!["core".into()],
    }
}

pub struct Builder {
    pub header: Header,
    records: Vec<Record>,
}

/// A claim, its Node, its instance and the one pod on it.
pub struct TestNode {
    claim: Claim,
    node: Node,
    instance: Instance,
    pod: Pod,
}

impl Builder {
    pub fn new(name: &str) -> Self {
        use Source::*;
        let header = Header {
            scenario: Some(info(name)),
            environment: Some(EnvironmentInfo {
                name: "local".into(),
                kubernetes: Some("v1.34.3".into()),
                simulated: true,
                ..Default::default()
            }),
            autoscaler: Autoscaler::Karpenter { version: Some(Version::new(1, 14, 0)) },
            coverage: [Claims, Nodes, Pods, Workloads, Instances, CloudCalls].into(),
            ..Header::default()
        };
        let mut builder = Self { header, records: Vec::new() };
        builder.script(0.0, Script::Step("deploy the workload".into()));
        builder
    }

    pub fn add(&mut self, at: f64, event: Event) {
        self.records.push(Record { at: time(at), event });
    }

    pub fn script(&mut self, at: f64, script: Script) {
        self.add(at, Event::Script(script));
    }

    pub fn workload(&mut self, at: f64, desired: u32) {
        self.add(
            at,
            Event::Workload(Change::seen(Workload {
                meta: meta("ns/web"),
                desired,
                ..Workload::default()
            })),
        );
    }

    pub fn fault_hits(&mut self, at: f64, fault: Fault, target: &str) -> FaultId {
        let (id, injection) = (FaultId(1), Injection { fault, skip: 0, times: None });
        self.add(at, Event::Fault(FaultEvent::Injected { id, injection }));
        self.add(at, Event::Fault(FaultEvent::Struck { id, target: target.into() }));
        id
    }

    pub fn log(&mut self, at: f64, claim: &str, fact: Fact) {
        let line = LogLine {
            message: "a line".into(),
            claim: Some(claim.into()),
            fact: Some(fact),
            ..LogLine::default()
        };
        self.add(at, Event::Log(line.into()));
    }

    /// A pod waits from `at`, and is Ready on the machine `name` 9 s later.
    pub fn join(&mut self, at: f64, name: &str) -> TestNode {
        let mut machine = self.provision(at + 1.2, name);
        let pending = Pod { unschedulable: true, ..machine.pod.clone() };
        self.add(at, Event::Pod(Change::seen(pending)));
        self.run_pod(at + 9.0, &mut machine);
        machine
    }

    pub fn run_pod(&mut self, at: f64, machine: &mut TestNode) {
        machine.pod.node = Some(machine.node.meta.name.clone());
        machine.pod.ready = true;
        self.add(at, Event::Pod(Change::seen(machine.pod.clone())));
    }

    /// A claim is created at `at`, and is initialized 7.3 s later.
    pub fn provision(&mut self, at: f64, name: &str) -> TestNode {
        let mut machine = TestNode::new(name);
        self.claim(at, &machine);
        self.call(at + 0.1, at + 0.4, "CreateFleet", &machine);
        self.instance(at + 0.4, &mut machine, InstanceState::Pending);
        machine.claim.provider_id = machine.node.provider_id.clone();
        self.condition(at + 0.5, &mut machine, Conditions::LAUNCHED);
        self.instance(at + 1.0, &mut machine, InstanceState::Running);
        machine.node.taints.push(taint("node.kubernetes.io/not-ready"));
        self.node(at + 3.4, &machine);
        machine.claim.node = Some(machine.node.meta.name.clone());
        self.condition(at + 3.6, &mut machine, Conditions::REGISTERED);
        machine.node.conditions.0.insert(Conditions::READY.into(), holds());
        self.node(at + 5.0, &machine);
        machine.node.taints.clear();
        self.node(at + 7.0, &machine);
        self.condition(at + 7.3, &mut machine, Conditions::INITIALIZED);
        machine
    }

    pub fn taint(&mut self, at: f64, machine: &mut TestNode) {
        machine.node.taints = [taint(keys::DISRUPTED_TAINT)].into();
        self.node(at, machine);
    }

    /// The deletion begins at `at`, and the claim is gone 11 s later.
    pub fn remove(&mut self, at: f64, mut machine: TestNode) {
        machine.claim.meta.deleting = Some(time(at));
        self.claim(at, &machine);
        machine.node.meta.deleting = Some(time(at));
        self.taint(at + 0.2, &mut machine);
        machine.pod.meta.deleting = Some(time(at + 30.0));
        self.add(at + 0.6, Event::Pod(Change::seen(machine.pod.clone())));
        self.add(at + 2.6, Event::Pod(Change::gone(machine.pod.clone())));
        self.call(at + 3.5, at + 3.6, "TerminateInstances", &machine);
        self.instance(at + 3.6, &mut machine, InstanceState::ShuttingDown);
        self.instance(at + 7.5, &mut machine, InstanceState::Terminated);
        self.add(at + 10.0, Event::Node(Change::gone(machine.node)));
        self.add(at + 11.0, Event::Claim(Change::gone(machine.claim)));
    }

    pub fn end(mut self, at: f64) -> History {
        self.script(at, Script::End(Ending::Completed));
        self.records.sort_by_key(|record| record.at);
        History { header: self.header, records: self.records }
    }

    fn claim(&mut self, at: f64, machine: &TestNode) {
        self.add(at, Event::Claim(Change::seen(machine.claim.clone())));
    }

    fn condition(&mut self, at: f64, machine: &mut TestNode, kind: &str) {
        machine.claim.conditions.0.insert(kind.into(), holds());
        self.claim(at, machine);
    }

    fn node(&mut self, at: f64, machine: &TestNode) {
        self.add(at, Event::Node(Change::seen(machine.node.clone())));
    }

    fn instance(&mut self, at: f64, machine: &mut TestNode, state: InstanceState) {
        machine.instance.state = state;
        self.add(at, Event::Instance(Arc::new(machine.instance.clone())));
    }

    fn call(&mut self, sent: f64, at: f64, action: &str, machine: &TestNode) {
        let call = CloudCall {
            sent: time(sent),
            service: "ec2".into(),
            action: action.into(),
            outcome: CallOutcome::Answered,
            dry_run: false,
            instances: vec![machine.instance.id.clone()],
            offerings: Vec::new(),
        };
        self.add(at, Event::CloudCall(call.into()));
    }
}

impl TestNode {
    fn new(name: &str) -> Self {
        let id = format!("i-{}", name.replace('/', "-"));
        let provider_id = Some(format!("aws:///zone/{id}"));
        let mut pod = Pod { meta: meta(&format!("ns/web-{name}")), ..Pod::default() };
        pod.meta.labels.insert(keys::WORKLOAD.into(), "web".into());
        Self {
            claim: Claim { meta: meta(name), ..Claim::default() },
            node: Node { meta: meta(&format!("node-{name}")), provider_id, ..Node::default() },
            instance: Instance { id: InstanceId(id), ..Instance::default() },
            pod,
        }
    }
}

/// The machine `old` is tainted at 20 s, and deleted at `deleted` for one that is initialized at 27.5 s.
pub fn replacement(name: &str, old: &str, deleted: f64) -> Builder {
    let mut builder = Builder::new(name);
    builder.workload(0.0, 1);
    let mut old = builder.join(1.0, old);
    builder.script(15.0, Script::Step("change the pool's instance category".into()));
    builder.taint(20.0, &mut old);
    let mut new = builder.provision(20.2, "new");
    builder.remove(deleted, old);
    builder.run_pod(30.0, &mut new);
    builder
}

fn meta(name: &str) -> Meta {
    let finalizers = vec![keys::TERMINATION_FINALIZER.into()];
    Meta {
        name: name.into(),
        uid: name.into(),
        finalizers: Shared::new(finalizers),
        ..Meta::default()
    }
}

fn holds() -> Condition {
    Condition { status: Status::True, ..Condition::default() }
}

fn taint(key: &str) -> Taint {
    Taint { key: key.into(), value: String::new(), effect: TaintEffect::NoSchedule }
}
