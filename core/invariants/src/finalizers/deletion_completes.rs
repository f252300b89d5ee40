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

pub const LINK: Option<&str> = karpenter_docs!("concepts/disruption.md?plain=1#L29-L37");

/// A little longer than old releases waited for a node to go before they warned.
const DELETION_WAIT: SignedDuration = mins(11);

pub fn check(history: &IndexedHistory, findings: &mut Findings) {
    history.timelines.iter().for_each(|it| check_node(history, it, findings));
    check_other_lines(history, findings);
}

fn check_node(history: &IndexedHistory, timeline: &NodeTimeline, findings: &mut Findings) {
    match timeline.reached(Milestone::Deleting) {
        Some(began) => check_deletion(history, timeline, began, findings),
        None if !history.is_live() => from_events(history, timeline, findings),
        None => {}
    }
}

fn check_other_lines(history: &IndexedHistory, findings: &mut Findings) {
    from_wait_warnings(history, findings);
    let mut nameless = history.all.lines.iter().filter(|line| names_no_node(line));
    if let Some(line) =
        nameless.find(|it| matches!(it.fact, Some(Fact::NodeReleased | Fact::ClaimReleased { .. })))
    {
        let note = Note::new("A node was removed, but the line does not say which.");
        findings.inconclusive(note.adding(ASK_FOR_NAMES).cite(*line));
    }
}

fn check_deletion(
    history: &IndexedHistory,
    timeline: &NodeTimeline,
    began: Moment,
    findings: &mut Findings,
) {
    let node_gone =
        timeline.reached(Milestone::NodeGone).filter(|_| timeline.claim.first().is_none());
    let gone = timeline.reached(Milestone::ClaimGone).or(node_gone);
    let observations = [
        timeline.claim.last().map(|it| it.moment()),
        timeline.node.last().map(|it| it.moment()),
        timeline.lines.last().map(Seen::moment),
    ];
    let last_seen = observations.into_iter().flatten().fold(began, Moment::max);
    let seen_until = if history.is_live() { history.end } else { last_seen.at };
    let (limit, done) = (history.limits.deletion, gone.map(|gone| gone.at));
    let (from, sources) = (began.at, &[Source::Claims, Source::Nodes]);
    let deadline = Deadline {
        work: Work::Deleting(timeline),
        from,
        within: limit,
        done,
        seen_until,
        waits: &[],
        sources,
    };
    let timing = history.timing_of(&deadline);
    let (name, took) = (timeline.name(), between(began.at, done.unwrap_or(seen_until)));
    let note = |message| timeline.note(message).cite(began).cite(gone.unwrap_or(last_seen));
    if timing == Timing::Met {
        findings.held(note(format!("{name} was gone {took} after its deletion began.")));
    }
    findings.unless_met(timing, || match gone {
        Some(_) => note(format!(
            "The deletion of {name} took {took}; the limit is {}.",
            format_duration(limit)
        )),
        None if seen_until == began.at => {
            note(format!("{name} is deleting, and is not seen to go."))
        }
        None => {
            let blocker = timeline.events.iter().copied().rfind(|it| {
                matches!(it.reason.as_str(), "FailedDraining" | "AwaitingVolumeDetachment")
            });
            let blocker =
                blocker.filter(|_| timeline.reached(Milestone::InstanceTerminating).is_none());
            let why = in_parens(blocker.map(|event| one_line(&event.message)).as_deref());
            note(format!("{name} was still there {took} after its deletion began{why}."))
                .cite(blocker)
        }
    });
}

fn from_events(history: &IndexedHistory, timeline: &NodeTimeline, findings: &mut Findings) {
    let Some((event, span)) = timeline.repeated(|event| event.reason == "FailedDraining") else {
        return;
    };
    let (name, age, why) =
        (timeline.name(), format_duration(span.length()), one_line(&event.message));
    let note = timeline.note(format!("{name} had been draining for {age} ({why}).")).cite(event);
    if span.length() > history.limits.deletion {
        findings.violated(note)
    } else {
        findings.unfinished(note)
    }
}

/// An unbroken run of these lines is a controller that waits for one node again and again.
fn from_wait_warnings(history: &IndexedHistory, findings: &mut Findings) {
    let lines = history.all.lines.iter();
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
    if length > history.limits.deletion {
        findings.violated(note)
    } else {
        findings.inconclusive(note)
    }
}
