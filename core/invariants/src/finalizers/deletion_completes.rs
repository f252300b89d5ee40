use crate::prelude::*;

pub const DELETION_COMPLETES: Invariant = Invariant {
    name: "deletion-completes",
    topic: super::TOPIC,
    kind: Outcome,
    statement: "A claim or Node whose deletion has begun is gone within the deletion limit.",
    exceptions: &[
        "A PodDisruptionBudget or `do-not-disrupt` may be the cause, which is no defect of the \
         controller.",
    ],
    since: None,
    needs: &[],
};

/// A little longer than old releases waited for a node to go before they complained.
const DELETION_WAIT: SignedDuration = mins(11);

pub const CHECKS: &[Check] = &[Check::EachLife(&[], check), Check::Whole(check_other_lines)];

fn check(case: &Case, life: &Life, notes: &mut Notes) {
    match life.reached(Milestone::Deleting) {
        Some(began) => judge_deletion(case, life, began, notes),
        None if !case.is_live() => from_events(case, life, notes),
        None => {}
    }
}

fn check_other_lines(case: &Case, notes: &mut Notes) {
    from_complaints(case, notes);
    let mut nameless = case.sorted.lines.iter().filter(|line| is_nameless(line));
    if let Some(line) =
        nameless.find(|it| matches!(it.fact, Some(Fact::NodeReleased | Fact::ClaimReleased { .. })))
    {
        let note = Note::new("A node was removed, but the line does not say which.");
        notes.inconclusive(note.adding(ASK_FOR_NAMES).cite(*line));
    }
}

fn judge_deletion(case: &Case, life: &Life, began: Moment, notes: &mut Notes) {
    let node_gone = life.reached(Milestone::NodeGone).filter(|_| life.claim.first().is_none());
    let gone = life.reached(Milestone::ClaimGone).or(node_gone);
    let sightings = [
        life.claim.last().map(|it| it.moment()),
        life.node.last().map(|it| it.moment()),
        life.lines.last().map(Seen::moment),
    ];
    let last_seen = sightings.into_iter().flatten().fold(began, Moment::max);
    let seen_until = if case.is_live() { case.end } else { last_seen.at };
    let (limit, done) = (case.limits().deletion, gone.map(|gone| gone.at));
    let sources = &[Source::Claims, Source::Nodes];
    let timing = case.clock.timing(&Duty {
        from: began.at,
        within: limit,
        done,
        seen_until,
        waits: &[],
        sources,
    });
    let (name, took) = (life.name(), between(began.at, done.unwrap_or(seen_until)));
    let note = |message| Note::on(life, message).cite(began).cite(gone.unwrap_or(last_seen));
    if timing == Timing::Kept {
        notes.held(note(format!("{name} was gone {took} after its deletion began.")));
    }
    notes.unless_kept(timing, || match gone {
        Some(_) => note(format!(
            "The deletion of {name} took {took}; the limit is {}.",
            format_duration(limit)
        )),
        None if seen_until == began.at => {
            note(format!("{name} is deleting, and is not seen to go."))
        }
        None => {
            let blocker = life.events.iter().copied().rfind(|it| {
                matches!(it.reason.as_str(), "FailedDraining" | "AwaitingVolumeDetachment")
            });
            let blocker =
                blocker.filter(|_| life.reached(Milestone::InstanceTerminating).is_none());
            let why = aside(blocker.map(|event| one_line(&event.message)).as_deref());
            note(format!("{name} was still there {took} after its deletion began{why}."))
                .cite(blocker)
        }
    });
}

fn from_events(case: &Case, life: &Life, notes: &mut Notes) {
    let Some((event, span)) = life.repeated(|event| event.reason == "FailedDraining") else {
        return;
    };
    let (name, age, why) = (life.name(), format_duration(span.length()), one_line(&event.message));
    let note = Note::on(life, format!("{name} had been draining for {age} ({why}).")).cite(event);
    if span.length() > case.limits().deletion {
        notes.violated(note)
    } else {
        notes.unfinished(note)
    }
}

/// An unbroken run of these lines is a controller that waits for one node again and again.
fn from_complaints(case: &Case, notes: &mut Notes) {
    let lines = case.sorted.lines.iter();
    let lines: Vec<_> =
        lines.filter(|line| line.fact == Some(Fact::DeletionWaitExceeded)).collect();
    let runs = lines.chunk_by(|earlier, later| later.at <= earlier.at.plus(DELETION_WAIT));
    let Some(run) = runs.max_by_key(|run| run.len()) else { return };
    let (first, last) = (*run[0], *run[run.len() - 1]);
    let length = last.at.duration_since(first.at);
    let times = match run.len() {
        1 => "once".into(),
        times => format!("{times} times in {}", format_duration(length)),
    };
    let note = Note::new(format!(
        "The controller reports {times} that a node outlived its wait for the deletion."
    ));
    let note = match last.node.as_deref().or(last.claim.as_deref()) {
        Some(name) => note.naming(name),
        None => note.adding("No node is named: find it with `kubectl get nodes`."),
    };
    let note = note.adding("A PodDisruptionBudget may hold it: see `kubectl get pdb -A`.");
    let note = note.cite(first).cite(last);
    if length > case.limits().deletion { notes.violated(note) } else { notes.inconclusive(note) }
}
