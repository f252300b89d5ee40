use super::given_up;
use crate::prelude::*;

pub const NODE_INITIALIZES: Invariant = Invariant {
    name: "node-initializes",
    topic: super::TOPIC,
    kind: Outcome,
    statement: "A registered Node is initialized within the initialization limit, and before its \
                claim is given up on.",
    exceptions: &[
        "Karpenter has no timeout for this, so a failure is no defect of the controller.",
        "A claim that was deleted on request, expired or was interrupted from outside owes \
         nothing.",
    ],
    since: None,
    needs: &[],
};

pub const CHECKS: &[Check] = &[Check::EachLife(&[], check)];

fn check(case: &Case, life: &Life, notes: &mut Notes) {
    let with_node = life.claim.find(|claim| claim.node.is_some()).filter(|_| !case.is_live());
    let Some(registered) = life.reached(Milestone::Registered).or(with_node.map(|it| it.moment()))
    else {
        return;
    };
    match (life.reached(Milestone::Initialized), life.claim.last()) {
        (Some(initialized), _) => finished(case, life, registered, initialized, notes),
        (None, Some(claim)) => waiting(case, life, registered, claim, notes),
        (None, None) if life.reached(Milestone::Deleting).is_none() => {
            let message =
                format!("{} registered, and the log does not show it initialized.", life.name());
            notes.unfinished(Note::on(life, message).cite(registered));
        }
        (None, None) => {}
    }
}

fn finished(case: &Case, life: &Life, registered: Moment, initialized: Moment, notes: &mut Notes) {
    let name = life.name();
    let note = |message| Note::on(life, message).cite(registered).cite(initialized);
    if registered.at == initialized.at
        || !life.is_timed(Conditions::REGISTERED)
        || !life.is_timed(Conditions::INITIALIZED)
    {
        return notes.held(note(format!("{name} is initialized.")));
    }
    let (took, limit) = (between(registered.at, initialized.at), case.limits().initialize);
    match case.claim_timing(life, registered.at, limit, Some(initialized.at)) {
        Timing::Kept => {
            notes.held(note(format!("{name} was initialized {took} after it registered.")))
        }
        late => notes.unless_kept(late, || {
            note(format!(
                "{name} took {took} to initialize; the limit is {}.",
                format_duration(limit)
            ))
        }),
    }
}

fn waiting(case: &Case, life: &Life, registered: Moment, claim: Seen<Claim>, notes: &mut Notes) {
    let deleted = life.reached(Milestone::Deleting);
    let claim = deleted.and_then(|deleted| life.claim.at(deleted.at)).unwrap_or(claim);
    let condition =
        claim.conditions.get(Conditions::INITIALIZED).or(claim.conditions.get(Conditions::READY));
    let Some(condition) = condition.filter(|condition| condition.status != Status::True) else {
        return;
    };
    if claim.conditions.get(Conditions::INITIALIZED).is_none()
        && condition.status == Status::Unknown
    {
        let message = format!(
            "{} has a Node and is not Ready, as when it is starting or being deleted. \
             See which with {GET_CLAIMS}.",
            life.name()
        );
        return notes.inconclusive(Note::on(life, message).cite(claim));
    }
    let from = life.stated_time(Conditions::REGISTERED, registered);
    let (origin, limit) = match life.is_timed(Conditions::REGISTERED) {
        true => ("it registered", case.limits().initialize),
        false => ("its creation", case.limits().initialize.saturating_add(case.limits().join)),
    };
    let until = deleted.map_or(case.seen_until(life), |deleted| deleted.at);
    let note = || {
        let why = if condition.message.is_empty() { &condition.reason } else { &condition.message };
        let (name, age, why) = (life.name(), between(from, until), aside(Some(&one_line(why))));
        let note = Note::on(life, format!("{name} was not initialized {age} after {origin}{why}."));
        note.cite(registered).cite(life.node.at(until)).cite(claim).cite(deleted)
    };
    match case.claim_timing(life, from, limit, deleted.map(|deleted| deleted.at)) {
        Timing::Kept | Timing::Blurred
            if case.is_live() && given_up(case, life, NODE_INITIALIZES) =>
        {
            notes.violated(note())
        }
        timing => notes.unless_kept(timing, note),
    }
}
