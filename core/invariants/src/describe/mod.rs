//! A record in one short line.

mod script;

use plumbline_history::*;

use crate::timers::repair_toleration;

const LONGEST: usize = 240;

/// One short line, for evidence and timelines. Control characters become spaces.
pub fn describe(record: &Record) -> String {
    one_line(&match &record.event {
        Event::Claim(change) => object("NodeClaim", change, |it| &it.meta, claim),
        Event::Node(change) => object("Node", change, |it| &it.meta, node),
        Event::Pod(change) => object("Pod", change, |it| &it.meta, pod),
        Event::Pool(change) => object("NodePool", change, |it| &it.meta, pool),
        Event::NodeClass(change) => object(
            "node class",
            change,
            |it| &it.meta,
            |class| vec![readiness(class.conditions.is_true(Conditions::READY))],
        ),
        Event::Workload(change) => {
            object("workload", change, |it| &it.meta, |it| vec![format!("{} desired", it.desired)])
        }
        Event::PodBudget(change) => object(
            "PodDisruptionBudget",
            change,
            |it| &it.meta,
            |it| vec![format!("allows {}", it.disruptions_allowed)],
        ),
        Event::VolumeAttachment(change) => {
            object("VolumeAttachment", change, |it| &it.meta, |it| vec![format!("on {}", it.node)])
        }
        Event::KubeEvent(it) => format!("event {} on {}: {}", it.reason, it.object, it.message),
        Event::ApiWrite(write) => api_write(write),
        Event::Instance(it) => {
            format!(
                "instance {} is {}{}",
                it.id,
                it.state.name(),
                in_parens(it.state_reason.as_deref())
            )
        }
        Event::CloudCall(call) => cloud_call(call),
        Event::Queue(QueueEvent::Sent { notice: it, .. }) => format!("queued: {}", notice(it)),
        Event::Queue(QueueEvent::Received { message }) => format!("message {message} received"),
        Event::Queue(QueueEvent::Deleted { message }) => format!("message {message} deleted"),
        Event::Log(line) => {
            let about = in_parens(line.claim.as_deref().or(line.node.as_deref()));
            let error = line.error.as_ref().map(|error| format!(": {error}")).unwrap_or_default();
            format!("log: {}{about}{error}", line.message)
        }
        Event::Controller(event) => controller(event),
        Event::Script(step) => script::step(step),
        Event::Fault(event) => script::fault_event(event),
        Event::Gap { source, since } => {
            format!(
                "{source:?} went unrecorded for {}",
                format_duration(record.at.duration_since(*since))
            )
        }
        Event::Stall(length) => format!("the harness stalled for {}", format_duration(*length)),
    })
}

/// Also for quoting others' text in a message.
pub(crate) fn one_line(text: &str) -> String {
    let mut characters = text.chars().map(|c| if c.is_control() { ' ' } else { c });
    let mut line: String = characters.by_ref().take(LONGEST).collect();
    line.extend(characters.next().map(|_| '…'));
    line
}

/// A figure with the words around it, after a space. Nothing where there is no figure.
pub(crate) fn figure(before: &str, figure: Option<String>, after: &str) -> String {
    let words = figure.iter().flat_map(|figure| [before, figure, after]);
    words.filter(|word| !word.is_empty()).flat_map(|word| [" ", word]).collect()
}

pub(crate) fn in_parens(text: Option<&str>) -> String {
    text.filter(|text| !text.is_empty()).map(|text| format!(" ({text})")).unwrap_or_default()
}

pub(crate) fn notice(notice: &Notice) -> String {
    match notice {
        Notice::SpotWarning(id) => format!("a spot warning for {id}"),
        Notice::Rebalance(id) => format!("a rebalance notice for {id}"),
        Notice::ScheduledChange(ids) => format!("a scheduled change for {}", instances(ids)),
        Notice::StateChange { instance, state } => {
            format!("a notice that {instance} is {}", state.name())
        }
        Notice::Other { .. } => "a message that is no known notice".into(),
    }
}

fn instances(ids: &[InstanceId]) -> String {
    match ids {
        [] => "no instance".into(),
        [only] => only.to_string(),
        [first, others @ ..] => format!("{first} and {} more", others.len()),
    }
}

fn object<T>(
    kind: &str,
    change: &Change<T>,
    meta: fn(&T) -> &Meta,
    details: fn(&T) -> Vec<String>,
) -> String {
    let meta = meta(change.object());
    if change.is_gone() {
        return format!("{kind} {} is gone", meta.name);
    }
    let mut details = details(change.object());
    details.extend(meta.annotation(keys::DO_NOT_DISRUPT).map(|_| "do-not-disrupt".into()));
    details.extend(meta.deleting.map(|_| "deleting".into()));
    format!("{kind} {}: {}", meta.name, details.join(", "))
}

fn readiness(ready: bool) -> String {
    if ready { "Ready" } else { "not Ready" }.into()
}

fn claim(claim: &Claim) -> Vec<String> {
    let steps = [Conditions::LAUNCHED, Conditions::REGISTERED, Conditions::INITIALIZED];
    let reached = steps.into_iter().rfind(|step| claim.conditions.is_true(step));
    let lacking = steps.into_iter().find_map(|step| {
        let condition = claim.conditions.get(step).filter(|it| it.status != Status::True)?;
        Some(format!("not {step}{}", in_parens(Some(&condition.reason))))
    });
    let mut details: Vec<_> = reached.map(str::to_owned).into_iter().chain(lacking).collect();
    if details.is_empty() {
        let ready = claim.conditions.get(Conditions::READY);
        details.push(ready.map_or("created".into(), |it| readiness(it.status == Status::True)));
    }
    let marks = [
        Conditions::DRIFTED,
        Conditions::CONSOLIDATABLE,
        Conditions::DISRUPTION_REASON,
        Conditions::INSTANCE_TERMINATING,
    ];
    details
        .extend(marks.into_iter().filter(|mark| claim.conditions.is_true(mark)).map(str::to_owned));
    details
}

fn node(node: &Node) -> Vec<String> {
    let taints = node.taints.iter().filter(|taint| taint.key != "node.kubernetes.io/not-ready");
    let taints = taints.map(|taint| format!("tainted {}", taint.key));
    let faults = node.conditions.0.iter().filter(|(kind, it)| {
        *kind != Conditions::READY
            && it.status == Status::False
            && repair_toleration(kind).is_some()
    });
    let faults = faults.map(|(kind, _)| format!("not {kind}"));
    [readiness(node.is_ready())].into_iter().chain(faults).chain(taints).collect()
}

fn pod(pod: &Pod) -> Vec<String> {
    let state = match &pod.node {
        Some(node) => format!("{:?} on {node}", pod.phase),
        None if pod.unschedulable => "unschedulable".into(),
        None => format!("{:?}", pod.phase),
    };
    [state].into_iter().chain(pod.ready.then(|| readiness(true))).collect()
}

fn pool(pool: &Pool) -> Vec<String> {
    let budgets = pool.budgets.iter().map(|budget| format!("budget {}", budget.nodes));
    [format!("generation {}", pool.generation)].into_iter().chain(budgets).collect()
}

fn api_write(write: &ApiWrite) -> String {
    let verb = format!("{:?}", write.verb).to_lowercase();
    let grace =
        write.grace_seconds.map(|seconds| format!(" with {seconds}s of grace")).unwrap_or_default();
    let error = in_parens(if write.injected { Some("injected") } else { write.error.as_deref() });
    format!(
        "controller: {verb} {} {}{grace}: {}{error}",
        write.resource, write.object, write.status
    )
}

fn cloud_call(call: &CloudCall) -> String {
    let about = if call.instances.is_empty() {
        String::new()
    } else {
        format!(" {}", instances(&call.instances))
    };
    let outcome = match &call.outcome {
        CallOutcome::Answered => String::new(),
        CallOutcome::Refused { code } => format!(": {code}"),
        CallOutcome::ReplyLost => ": the reply was lost".into(),
        CallOutcome::Unimplemented { what } => format!(": not implemented ({what})"),
    };
    format!(
        "controller: {}{}{about}{outcome}",
        call.action,
        in_parens(call.dry_run.then_some("dry run"))
    )
}

fn controller(event: &ControllerEvent) -> String {
    match event {
        ControllerEvent::Started { replica, version } => {
            format!("{replica} started{}", in_parens(version.map(String::from).as_deref()))
        }
        ControllerEvent::Stopped { replica } => format!("{replica} was stopped"),
        ControllerEvent::Crashed { replica, status } => format!("{replica} crashed: {status}"),
        ControllerEvent::Usage { replica, cpu, peak_memory_bytes } => {
            format!(
                "{replica} has used {} of CPU and {} MB",
                format_duration(*cpu),
                peak_memory_bytes / 1_000_000
            )
        }
    }
}
