use std::collections::BTreeMap;

use super::progress::{self, Deleting};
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
/// A little longer than the controller's longest back-off.
const RETRY: SignedDuration = mins(20);

pub fn check(history: &IndexedHistory, findings: &mut Findings) {
    history.timelines.iter().for_each(|it| check_node(history, it, findings));
    check_other_lines(history, findings);
}

fn check_node(history: &IndexedHistory, timeline: &NodeTimeline, findings: &mut Findings) {
    match timeline.reached(Milestone::Deleting) {
        Some(began) => check_deletion(history, timeline, began, findings),
        None if history.is_live() => {}
        None => match progress::seen_deleting(timeline) {
            Some(seen) if !is_gone(timeline) || seen.length() > history.limits.deletion => {
                from_signs(history, timeline, seen, findings)
            }
            _ if is_gone(timeline) => {}
            _ => {
                from_decision(history, timeline, findings);
                from_rows(timeline, findings);
            }
        },
    }
}

fn is_gone(timeline: &NodeTimeline) -> bool {
    timeline.reached(Milestone::NodeGone).or(timeline.reached(Milestone::ClaimGone)).is_some()
}

fn check_other_lines(history: &IndexedHistory, findings: &mut Findings) {
    from_wait_warnings(history, findings);
    from_failed_drains(history, findings);
    let mut nameless = history.all.lines.iter().filter(|line| names_no_node(line));
    if let Some(line) =
        nameless.find(|it| matches!(it.fact, Some(Fact::NodeReleased | Fact::ClaimReleased { .. })))
    {
        let note = Note::new("A node was removed, but the line does not say which.");
        findings.inconclusive(note.adding(ASK_FOR_NAMES).cite(*line));
    } else if let Some(line) = history.all.lines.iter().find(
        |it| matches!(&it.fact, Some(Fact::Decided(command)) if command.candidates.is_empty()),
    ) && !history.is_live()
    {
        let note =
            Note::new("A disruption was decided, but its nodes' names are masked or cut off.");
        findings.inconclusive(note.adding("Give the whole line.").cite(*line));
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
        timeline
            .last_mention
            .or(timeline.lines.last().copied().filter(|_| history.is_live()))
            .map(|it| it.moment()),
        progress::last_event(timeline).filter(|_| !history.is_live() && !history.header.clockless),
    ];
    let last_seen = observations.into_iter().flatten().fold(began, Moment::max);
    let is_timed = !history.is_untimed(began);
    let seen = Deleting { first: began, last: if is_timed { last_seen } else { began } };
    let by_signs =
        progress::seen_deleting(timeline).filter(|_| !history.is_live() && gone.is_none());
    let seen = by_signs.filter(|it| it.length() > seen.length()).unwrap_or(seen);
    let seen_until = if history.is_live() { history.end } else { began.at.plus(seen.length()) };
    let (limit, done) =
        (history.limits.deletion, gone.map(|gone| if is_timed { gone.at } else { began.at }));
    let from = history.time_of(Milestone::Deleting, began);
    let sources = &[Source::Claims, Source::Nodes];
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
    let (name, took) = (timeline.name(), between(from, done.unwrap_or(seen_until)));
    let note = |message| timeline.note(message).cite(began).cite(gone.unwrap_or(seen.last));
    if let Some(gone) = gone.filter(|_| timing == Timing::Met) {
        let is_known = history.is_exact(Milestone::Deleting, began) || history.is_watch();
        if is_known && !history.is_untimed(gone) {
            let began = Moment { at: from, ..began };
            let after = figure("", history.elapsed(began, gone), "after its deletion began");
            findings.held(note(format!("{name} was gone{after}.")));
        } else {
            findings.not_shown(
                note(format!("{name} is gone.")),
                "The input does not show how long that took.",
            );
        }
    }
    findings.unless_met(timing, || match gone {
        Some(_) => note(format!(
            "The deletion of {name} took {took}; the limit is {}.",
            format_duration(limit)
        )),
        None => {
            let wait = progress::wait(history, timeline);
            let why = in_parens(wait.as_ref().map(|wait| wait.what.as_str()));
            let message = match seen_until == began.at {
                true => format!("{name} is deleting{why}, and is not seen to go."),
                false => format!("{name} was still there {took} after its deletion began{why}."),
            };
            note(message).cite(wait.map(|wait| wait.proof))
        }
    });
}

/// `describe` does not say when a Node's deletion began, and nor do conditions by themselves.
fn from_signs(
    history: &IndexedHistory,
    timeline: &NodeTimeline,
    seen: Deleting,
    findings: &mut Findings,
) {
    let (name, wait) = (timeline.name(), progress::wait(history, timeline));
    let why = in_parens(wait.as_ref().map(|wait| wait.what.as_str()));
    let note = timeline.note(match history.elapsed(seen.first, seen.last) {
        Some(age) => format!("{name} had been deleting for {age}{why}."),
        None => format!("{name} is deleting{why}."),
    });
    let note = note.cite(seen.first).cite(seen.last).cite(wait.map(|wait| wait.proof));
    judge_length(history, seen, note, findings);
}

fn judge_length(history: &IndexedHistory, seen: Deleting, note: Note, findings: &mut Findings) {
    if seen.length() > history.limits.deletion {
        findings.violated(note)
    } else {
        findings.unfinished(note)
    }
}

/// `replacement-before-drain` speaks of a command that waits for a replacement.
fn from_decision(history: &IndexedHistory, timeline: &NodeTimeline, findings: &mut Findings) {
    let command = history.commands_of(timeline).last();
    let Some(command) = command.filter(|it| it.required == 0 && it.failed.is_none()) else {
        return;
    };
    let node = timeline.node_name();
    let message =
        format!("The controller decided to delete {node}, and the log does not show its drain.");
    findings.unfinished(timeline.note(message).cite(command.start));
}

/// A table has no column for a deletion, and shows one only as a claim that stops being Ready.
fn from_rows(timeline: &NodeTimeline, findings: &mut Findings) {
    let is_ready = |claim: &Claim| claim.conditions.is_true(Conditions::READY);
    let last = timeline.claim.last().filter(|last| !is_ready(last) && !is_manifest(last));
    if let Some((ready, last)) = timeline.claim.find(is_ready).zip(last) {
        let message =
            format!("{} stopped being Ready, as when it is being deleted.", timeline.name());
        findings.unfinished(timeline.note(message).cite(ready).cite(last));
    }
}

/// For a Node whose deletion began before the log did. A pause may part two Nodes of one name.
fn from_failed_drains(history: &IndexedHistory, findings: &mut Findings) {
    let mut by_node = BTreeMap::<_, Vec<_>>::new();
    for line in history.all.mentions.iter().filter(|line| progress::is_failed_drain(line)) {
        by_node.entry(line.node.as_deref().or(line.claim.as_deref())).or_default().push(*line);
    }
    if by_node.is_empty() {
        return;
    }
    let mut gone = foldhash::HashSet::default();
    for timeline in &history.timelines {
        if timeline.reached(Milestone::Deleting).is_some() {
            timeline.lifecycle.names().for_each(|name| drop(by_node.remove(&Some(name))));
        } else if is_gone(timeline) {
            gone.extend(timeline.lifecycle.names());
        }
    }
    for (name, lines) in by_node {
        let runs = lines.chunk_by(|earlier, later| later.at <= earlier.at.plus(RETRY));
        let runs = runs.map(|run| (run[0].moment(), run[run.len() - 1]));
        let longest = runs.max_by_key(|(first, last)| last.at.duration_since(first.at));
        let Some((name, (first, last))) = name.zip(longest) else { continue };
        let seen = Deleting { first, last: last.moment() };
        let (age, why) =
            (history.elapsed(first, seen.last), last.error.as_ref().unwrap_or(&last.message));
        let message =
            format!("{name} failed to drain{} ({}).", figure("for", age, ""), one_line(why));
        if !gone.contains(name) || seen.length() > history.limits.deletion {
            judge_length(
                history,
                seen,
                Note::new(message).naming(name).cite(first).cite(last),
                findings,
            );
        }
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
        times => format!(
            "{times} times{}",
            figure("in", history.elapsed(first.moment(), last.moment()), "")
        ),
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
