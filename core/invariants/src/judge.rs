//! Runs every invariant, and rolls their findings up into one verdict.

use plumbline_history::{CallOutcome, Ending, History, Script, Source};

use crate::{
    Finding, Invariant, InvariantKind, Judgement, NotShown, Verdict, all,
    analysis::IndexedHistory,
    catalog,
    findings::{Collected, Findings},
    time::{SKEW, Shift, Span},
};

/// Judges a history, finished or not. A promise that is violated in a prefix stays violated,
/// unless a gap or a stall that was recorded later makes it uncertain.
pub fn judge(history: &History) -> Judgement {
    match history.header.watch {
        true => crate::watch::judge(history),
        false => IndexedHistory::of(history).judge(),
    }
}

impl IndexedHistory<'_> {
    /// As [`judge`].
    pub fn judge(&self) -> Judgement {
        self.roll_up(self.collect(), None)
    }

    pub(crate) fn collect(&self) -> Collected {
        let mut all = Collected::default();
        for entry in catalog::entries() {
            let mut collected = Findings::new(self, &entry.invariant);
            (entry.check)(self, &mut collected);
            collected.finish(&mut all);
        }
        all
    }

    /// `doubt` is a reason for no better than inconclusive that these records need not show.
    pub(crate) fn roll_up(&self, all: Collected, doubt: Option<String>) -> Judgement {
        let Collected { mut findings, mut cut_short, mut not_shown } = all;
        let mut problems = Vec::from_iter(harness_problem(self));
        problems.extend(doubt.map(|reason| RunProblem(Verdict::Inconclusive, reason)));
        problems.extend(unread_evidence(self));
        for step in &self.all.script {
            problems.extend(unmet_expectation(self, step, &mut findings, &mut not_shown));
        }
        // A run is stopped at a violation, and what that left undone would only distract from it.
        if !findings.iter().any(|finding| finding.verdict == Verdict::Violated && !finding.expected)
        {
            findings.append(&mut cut_short);
        }
        if findings.is_empty() {
            problems.push(nothing_exercised(self));
        }
        let counted =
            findings.iter().filter(|finding| !finding.expected).map(|finding| finding.verdict);
        let worst =
            problems.into_iter().reduce(|first, next| if next.0 > first.0 { next } else { first });
        let verdict = counted
            .chain(worst.as_ref().map(|problem| problem.0))
            .fold(Verdict::Held, Verdict::max);
        let doubt = worst.as_ref().filter(|problem| problem.0 == Verdict::Inconclusive);
        let doubt = doubt.map(|problem| &problem.1).or(cut_short.first().map(|it| &it.message));
        let outweighed = doubt.filter(|_| verdict == Verdict::Violated).cloned();
        let reason = worst.filter(|problem| problem.0 == verdict || problem.0 == Verdict::Error);
        let reason = reason.map(|problem| problem.1);
        Judgement { verdict, reason, findings, not_shown, outweighed }
    }
}

/// A verdict that no finding accounts for, with its reason.
struct RunProblem(Verdict, String);

fn harness_problem(history: &IndexedHistory) -> Option<RunProblem> {
    let unimplemented = history.all.calls.iter().find_map(|call| match &call.outcome {
        CallOutcome::Unimplemented { what } => {
            Some(format!("the fake cloud cannot answer {}: {what}", call.action))
        }
        _ => None,
    });
    let inconclusive = |reason: String| Some(RunProblem(Verdict::Inconclusive, reason));
    match (history.ending(), unimplemented) {
        (Some(Ending::Error { message }), _) => Some(RunProblem(Verdict::Error, message.clone())),
        (_, Some(reason)) => Some(RunProblem(Verdict::Error, reason)),
        (Some(Ending::GaveUp { waiting_for }), _) => {
            inconclusive(format!("gave up waiting for {waiting_for}"))
        }
        (Some(Ending::Interrupted), _) => inconclusive("the run was interrupted".into()),
        (None, _) if history.is_watch() => {
            inconclusive("the watch was killed, or is still going".into())
        }
        (None, _) if history.header.scenario.is_some() => {
            inconclusive("the history stops before the scenario's end".into())
        }
        (Some(Ending::Completed), _) => lost_watch(history).and_then(inconclusive),
        (None, _) => None,
    }
}

fn unread_evidence(history: &IndexedHistory) -> Option<RunProblem> {
    let (first, others) = history.header.unread.split_first()?;
    let more =
        if others.is_empty() { String::new() } else { format!(" (and {} more)", others.len()) };
    Some(RunProblem(Verdict::Inconclusive, format!("some evidence was not read: {first}{more}")))
}

/// A cluster that is no longer watched looks settled, whatever goes on in it.
fn lost_watch(history: &IndexedHistory) -> Option<String> {
    let last_moments = Span::new(history.end.minus(SKEW), history.end);
    let mut watches = [Source::Claims, Source::Nodes, Source::Pods].into_iter();
    let lost = watches.find(|source| history.clock.has_gap(last_moments, &[*source]))?;
    let what = if history.is_watch() { "recording" } else { "scenario" };
    Some(format!("the watch of {lost:?} was lost as the {what} ended"))
}

/// Also marks the failures that were expected, and lists what the environment cannot show.
fn unmet_expectation(
    history: &IndexedHistory,
    step: &Script,
    findings: &mut [Finding],
    not_shown: &mut Vec<NotShown>,
) -> Option<RunProblem> {
    let (Script::ExpectExercised { invariant: name }
    | Script::ExpectFailure { invariant: name, .. }) = step
    else {
        return None;
    };
    let Some(invariant) = all().iter().find(|invariant| invariant.name == name) else {
        let reason = format!(
            "the scenario expects {name}, which this Plumbline does not know; upgrade Plumbline"
        );
        return Some(RunProblem(Verdict::Error, reason));
    };
    let mut own = findings.iter_mut().filter(|finding| finding.invariant == *name);
    let Script::ExpectFailure { subjects, .. } = step else {
        return own.next().is_none().then(|| unexercised(history, invariant, not_shown))?;
    };
    if invariant.kind == InvariantKind::Promise {
        let reason = format!("the scenario expects {name} to fail, but only an outcome may");
        return Some(RunProblem(Verdict::Error, reason));
    }
    let mut failed = Vec::new();
    let mut any_failed = false;
    for finding in own.filter(|finding| finding.verdict == Verdict::Violated) {
        if subjects.is_empty() || subjects.iter().any(|it| finding.subjects.contains(it)) {
            finding.expected = true;
            any_failed = true;
            failed.extend(&finding.subjects);
        }
    }
    let reason = match subjects.iter().find(|subject| !failed.contains(subject)) {
        Some(subject) => format!("{name} was meant to fail for {subject}, and did not"),
        None if any_failed => return None,
        None => format!("{name} was meant to fail, and did not"),
    };
    Some(RunProblem(Verdict::Inconclusive, reason))
}

/// Nothing is wrong with a run whose environment cannot show the invariant, but it must say so.
fn unexercised(
    history: &IndexedHistory,
    invariant: &Invariant,
    not_shown: &mut Vec<NotShown>,
) -> Option<RunProblem> {
    let name = invariant.name;
    if let Some(&lacking) = invariant.needs.iter().find(|&&source| !history.covers(&[source])) {
        let what = match lacking {
            Source::Instances => "instances",
            Source::CloudCalls => "the controller's calls to the cloud",
            Source::ApiWrites => "the controller's writes to the API server",
            _ => "the controller's log",
        };
        let reason =
            format!("The scenario is about this, but the environment does not record {what}.");
        not_shown.push(NotShown {
            invariant: name.into(),
            subjects: Vec::new(),
            reason,
            evidence: Vec::new(),
        });
        return None;
    }
    let reason = match not_shown.iter().find(|it| it.invariant == name) {
        Some(first) => format!("{name} was not shown: {}", first.reason.trim_end_matches('.')),
        None => format!("nothing exercised {name}"),
    };
    Some(RunProblem(Verdict::Inconclusive, reason))
}

fn nothing_exercised(history: &IndexedHistory) -> RunProblem {
    let reason = if history.is_live() {
        "nothing exercised any invariant".into()
    } else {
        format!(
            "the input shows no node's launch or removal; {}",
            history.advice().to_see_anything()
        )
    };
    RunProblem(Verdict::Inconclusive, reason)
}
