use crate::prelude::*;

pub const CONTROLLER_STAYS_UP: Invariant = Invariant {
    name: "controller-stays-up",
    topic: super::TOPIC,
    kind: Promise,
    statement: "The controller does not end by itself.",
    exceptions: &["It may give up while an injected fault keeps it from its APIs."],
    since: None,
    needs: &[],
};

/// A leader that cannot renew its lease for this long exits on purpose.
const LEASE: SignedDuration = secs(15);

pub const CHECKS: &[Check] = &[Check::Whole(check)];

fn check(case: &Case, notes: &mut Notes) {
    let mut crashed = false;
    for event in &case.sorted.controller {
        let ControllerEvent::Crashed { replica, status } = event.value else { continue };
        crashed = true;
        let before = Span::new(event.at.minus(LEASE), event.at);
        if !case.clock.faulted.touch(before) {
            let mut errors = case.sorted.lines.iter().filter(|line| line.level == Level::Error);
            let last_error = errors.rfind(|line| before.contains(line.at)).copied();
            let note = Note::new(format!("{replica} ended by itself: {}.", one_line(status)));
            notes.violated_unless_missed(
                before,
                &[],
                note.naming(replica).cite(last_error).cite(*event),
            );
        }
    }
    let mut replicas = foldhash::HashSet::default();
    for event in case.sorted.controller.iter().filter(|_| !crashed) {
        if let ControllerEvent::Started { replica, .. } = event.value
            && replicas.insert(replica)
        {
            notes.held(Note::new(format!("{replica} stayed up.")).naming(replica).cite(*event));
        }
    }
}
