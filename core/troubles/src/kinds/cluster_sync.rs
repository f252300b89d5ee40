//! The controller waits for its cluster state, and meanwhile neither provisions nor disrupts.

use plumbline_invariants::analysis::NodeTimeline;

use super::prelude::*;

/// From v1.5 the controller itself calls a longer wait an error.
const USUAL_WAIT: SignedDuration = SignedDuration::from_secs(30);
/// Before v1.5 it says so every second, at DEBUG.
const DEBUG_LINES_APART: SignedDuration = SignedDuration::from_secs(15);
const RESUMES_WITHIN: SignedDuration = SignedDuration::from_mins(2);
const FEWEST_DEBUG_LINES: usize = 3;

pub fn find(context: &Context) -> Vec<Trouble> {
    let is_waiting = |it: &Symptom| {
        it.line().is_some_and(|line| line.fact == Some(Fact::OutOfSync))
            || it.line().is_some() && it.says(&["waiting on cluster sync", "waiting on sync for"])
    };
    let Some(all) = context.groups(|it| is_waiting(it).then_some(())).remove(&()) else {
        return Vec::new();
    };
    let is_same_wait = |one: &&Symptom, next: &&Symptom| {
        let apart = next.since.duration_since(one.at());
        let is_folded = next.details().is_some_and(|it| it.counts_as.is_some());
        apart <= SignedDuration::ZERO
            || (apart <= DEBUG_LINES_APART || next.is_error_line() && !is_folded)
                && resumed(context, one).is_none_or(|at| at > next.at())
    };
    let waits = all.0.chunk_by(is_same_wait).map(|lines| Group(lines.to_vec()));
    let waits: Vec<_> = waits.filter(|wait| is_too_long(context, wait)).collect();
    let Some(wait) = waits.last() else { return Vec::new() };

    let (last, lasting) = (wait.last(), !is_over(context, wait));
    let began = wait.0.iter().map(|it| it.since).min().unwrap_or(last.since);
    let mut message =
        "The controller is waiting on cluster sync, and provisions and disrupts nothing meanwhile."
            .to_owned();
    if !lasting {
        message = "The controller was waiting on cluster sync, and provisioned and disrupted nothing meanwhile.".into();
    }
    if !last.timeless && wait.length().is_positive() {
        let (since, length) = (time(began), format_duration(wait.length()));
        message += &format!(" Nothing scaled from {since}, for at least {length}.");
    }
    let holders = holders(context, began, last);
    let (gone, present): (Vec<&NodeTimeline>, Vec<_>) = (holders.iter())
        .partition(|it| it.when(Milestone::ClaimGone).is_some_and(|gone| gone <= last.at()));
    let names =
        |claims: &[&NodeTimeline]| Vec::from_iter(claims.iter().map(|it| it.name().to_owned()));
    let restart = "`kubectl rollout restart -n kube-system deployment/karpenter`";
    let (subjects, next) = if let Some(first) = present.first() {
        message +=
            &format!(" It waits for {} to get an instance.", some("NodeClaim", &names(&present)));
        let name = argument(Some(first.name()));
        (
            names(&present),
            format!(
                "See why the launch fails with `kubectl describe nodeclaim {name}`. Fix that, or delete the claim."
            ),
        )
    } else if !gone.is_empty() {
        message += &format!(
            " {} went without an instance just before, and probably stays in the controller's memory, as in core#3176.",
            capitalised(&some("NodeClaim", &names(&gone))),
        );
        (
            names(&gone),
            format!(
                "Confirm that `kubectl get nodeclaims -o wide` shows no claim without an ID, and restart the controller: {restart}."
            ),
        )
    } else {
        (
            Vec::new(),
            format!(
                "Look for a claim without an ID in `kubectl get nodeclaims -o wide`, and fix or delete it. If there is none, look for a Node of Karpenter's without a providerID, and then restart the controller: {restart}."
            ),
        )
    };
    let all = Group(waits.iter().flat_map(|wait| wait.0.iter().copied()).collect());
    vec![context.trouble(
        TroubleKind::ClusterSync,
        (),
        &all,
        Explanation { subjects, message, next, lasting },
    )]
}

fn resumed(context: &Context, it: &Symptom) -> Option<jiff::Timestamp> {
    context.recovery.logged(it, RESUMES_WITHIN, |fact, _| {
        matches!(fact, Fact::Created { .. } | Fact::Launched { .. } | Fact::Decided(_))
    })
}

fn is_over(context: &Context, wait: &Group) -> bool {
    let last = wait.last();
    resumed(context, last).or_else(|| context.recovery.not_repeated(last, RESUMES_WITHIN)).is_some()
}

/// Every launch makes the controller wait a few seconds.
fn is_too_long(context: &Context, wait: &Group) -> bool {
    let last = wait.last();
    let is_launching = || {
        let lines = &context.history.all.lines;
        let earlier = lines[..lines.partition_point(|line| line.at <= last.at())].iter().rev();
        let mut recent = earlier.take_while(|line| last.at().duration_since(line.at) < USUAL_WAIT);
        recent.any(|line| matches!(line.fact, Some(Fact::Created { .. })))
    };
    let is_all_that_was_pasted = || {
        wait.0.iter().map(|it| it.count).fold(0, usize::saturating_add) >= FEWEST_DEBUG_LINES
            && !context.history.is_live()
            && !context.recovery.goes_on(last.at(), SignedDuration::ZERO)
            && !is_launching()
    };
    wait.0.iter().any(|it| it.is_error_line() || it.line().is_some_and(|line| line.fact.is_some()))
        || wait.length() >= USUAL_WAIT
        || is_all_that_was_pasted()
}

/// The claims that had no instance during the wait, and had not gone before it began.
fn holders<'a, 'h>(
    context: &Context<'a, 'h>,
    began: jiff::Timestamp,
    last: &Symptom,
) -> Vec<&'a NodeTimeline<'h>> {
    let holds = |it: &&NodeTimeline| {
        let failed = || it.logged(|fact| *fact == Fact::LaunchFailed).map(|line| line.at);
        let joined = [Milestone::Launched, Milestone::Registered, Milestone::Initialized];
        it.when(Milestone::Created).or_else(failed).is_some_and(|at| at <= last.at())
            && joined.iter().all(|step| it.when(*step).is_none_or(|at| at > last.at()))
            && it.when(Milestone::ClaimGone).is_none_or(|gone| began.duration_since(gone) < PASSING)
    };
    context.history.timelines.iter().filter(holds).collect()
}
