use crate::prelude::*;

pub const CONTROLLER_STAYS_UP: Invariant = Invariant {
    name: "controller-stays-up",
    topic: super::TOPIC,
    kind: Promise,
    statement: "The controller does not end by itself.",
    exceptions: &[
        "It exits on purpose if an injected fault keeps it from renewing its Lease.",
        "One that cannot start at all makes the run an error.",
    ],
    since: None,
    needs: &[],
};

pub const LINK: Option<&str> = Some(
    "https://github.com/kubernetes-sigs/karpenter/blob/v1.14.0/pkg/operator/operator.go#L241-L267",
);

/// A leader that cannot renew its lease for this long exits on purpose.
const LEASE: SignedDuration = secs(15);

pub fn check(history: &IndexedHistory, findings: &mut Findings) {
    let mut crashed = false;
    for event in &history.all.controller {
        let ControllerEvent::Crashed { replica, status } = event.value else { continue };
        crashed = true;
        let before = Span::new(event.at.minus(LEASE), event.at);
        let mut errors = history.all.lines.iter().filter(|line| line.level == Level::Error);
        let last_error = errors.rfind(|line| before.contains(line.at)).copied();
        let note = Note::new(format!("{replica} ended by itself: {}.", one_line(status)));
        let note = note.naming(replica).cite(last_error).cite(*event);
        if history.faults.iter().any(|fault| costs_the_lease(fault, before)) {
            findings.not_shown(note, "A fault kept it from renewing its Lease.");
        } else if !is_during_set_up(history, event.record) {
            findings.violated_unless_missed(before, &[], note);
        }
    }
    let crashed = crashed || logged_panic(history, findings);
    let mut replicas = foldhash::HashSet::default();
    for event in history.all.controller.iter().filter(|_| !crashed) {
        if let ControllerEvent::Started { replica, .. } = event.value
            && replicas.insert(replica)
        {
            findings.held(Note::new(format!("{replica} stayed up.")).naming(replica).cite(*event));
        }
    }
}

/// Whether the log shows a panic. One that Go itself raised and nothing caught is a crash, while
/// Karpenter also panics on purpose, as over a wrong setting.
fn logged_panic(history: &IndexedHistory, findings: &mut Findings) -> bool {
    let lines = history.all.lines.iter();
    let panics = Vec::from_iter(lines.filter_map(|line| Some((*line, line.value.panic()?))));
    let value = |line: Seen<LogLine>| one_line(line.error.as_deref().unwrap_or_default());
    let note = |what: &str, line| {
        Note::new(format!("The controller {what}: {}.", value(line)))
            .naming("controller")
            .cite(line)
    };
    let is_crash = |(line, panic): &&(Seen<LogLine>, &Panic)| {
        panic.fatal && !panic.frames.is_empty() && value(*line).starts_with("runtime error")
    };
    if history.is_live() {
        // The end of its process is recorded there, and the harness may have been stopping it.
        let recovered = panics.iter().find(|(_, panic)| !panic.fatal);
        recovered.inspect(|(line, _)| findings.inconclusive(note("recovered from a panic", *line)));
        return recovered.is_some();
    }
    if let Some((line, _)) = panics.iter().find(is_crash) {
        findings.violated(note("ended with a panic", *line));
    }
    !panics.is_empty()
}

fn costs_the_lease(fault: &InjectedFault, window: Span) -> bool {
    matches!(fault.fault, Fault::ApiRequest { resource, .. } if resource == "leases")
        && Spans::from_iter(fault.blocking()).touch(window)
}

/// Before any object is watched or any step taken, as with a wrong setting or a missing CRD.
fn is_during_set_up(history: &IndexedHistory, crash: usize) -> bool {
    use Event::{ApiWrite, CloudCall, Controller, Log, Stall};
    let mut earlier = history.records[..crash].iter();
    earlier.all(|it| {
        matches!(it.event, Controller(_) | Log(_) | CloudCall(_) | ApiWrite(_) | Stall(_))
    })
}
