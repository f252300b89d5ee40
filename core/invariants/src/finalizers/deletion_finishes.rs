use crate::prelude::*;

pub const DELETION_FINISHES: Invariant = Invariant {
    name: "deletion-finishes",
    topic: super::TOPIC,
    kind: Promise,
    statement: "A deleting claim that has nothing left to wait for goes. Past its termination \
                deadline, it waits for no pod or volume.",
    exceptions: &[
        "Without a deadline, a PodDisruptionBudget, `do-not-disrupt`, the grace of a pod or a \
         volume may hold it for ever.",
        "An instance may be slow to shut down.",
        "Another controller's finalizer may hold the claim or the Node.",
    ],
    since: None,
    needs: &[],
};

const SOURCES: &[Source] = &[Source::Claims, Source::Nodes, Source::Pods, Source::Instances];

pub const CHECKS: &[Check] = &[Check::WithPods(&[], check), Check::Whole(check_nameless_lines)];

fn check(case: &Case, life: &Life, pods: &[Tenant], notes: &mut Notes) {
    if let Some(rejection) = life.lines.iter().find(|line| is_final_rejection(line)) {
        notes.violated(rejected(life.name(), *rejection).about(life).cite(life.claim_deleted()));
    } else if let Some(claim) = life.claim.find(|claim| claim.meta.deleting.is_some()) {
        if case.covers(&[Source::Claims, Source::Nodes, Source::Pods]) {
            from_watch(case, life, pods, claim, notes);
        } else if !case.is_live() && life.reached(Milestone::ClaimGone).is_none() {
            from_dump(case, life, notes);
        }
    }
}

fn check_nameless_lines(case: &Case, notes: &mut Notes) {
    if let Some(line) =
        case.sorted.lines.iter().find(|line| is_nameless(line) && is_final_rejection(line))
    {
        notes.violated(rejected("a claim that the line does not name", *line));
    }
}

/// A retry would send the same. A patch from a stale list of finalizers is refused as invalid too,
/// but its retry succeeds.
fn is_final_rejection(line: &LogLine) -> bool {
    line.fact == Some(Fact::FinalizerRejected)
        && !error_of(line).contains("no new finalizers can be added")
}

fn error_of(line: &LogLine) -> &str {
    line.error.as_deref().unwrap_or(&line.message)
}

fn rejected(name: &str, line: Seen<LogLine>) -> Note {
    let error = error_of(&line);
    let message = format!("The finalizer of {name} cannot be removed: {}.", one_line(error));
    Note::new(message).cite(line).like(&SPEC_IS_IMMUTABLE, error.contains("spec is immutable"))
}

fn from_watch(case: &Case, life: &Life, pods: &[Tenant], deleting: Seen<Claim>, notes: &mut Notes) {
    let let_go =
        life.claim.find(|it| it.meta.deleting.is_some() && !it.meta.has_termination_finalizer());
    let done = let_go.map(|claim| claim.moment()).or(life.claim.gone);
    let timing = case.clock.timing(&Duty {
        from: deleting.at,
        within: case.limits().reaction.saturating_add(TERMINATION_POLLS),
        done: done.map(|done| done.at),
        seen_until: case.end,
        waits: &[&drain_waits(case, life, pods), &other_waits(case, life)],
        sources: SOURCES,
    });
    let span = Span::new(deleting.at, done.map_or(case.end, |done| done.at));
    if timing == Timing::Kept {
        let message = format!(
            "{} was released {} after its deletion began.",
            life.name(),
            format_duration(span.length())
        );
        notes.held(Note::on(life, message).cite(deleting).cite(done));
    }
    notes.unless_kept(timing, || {
        let note = past_deadline(life, pods, span).unwrap_or_else(|| stuck(life, span, timing));
        note.cite(deleting).like(&SPEC_IS_IMMUTABLE, has_respelled_request(&deleting))
    });
}

fn past_deadline(life: &Life, pods: &[Tenant], deletion: Span) -> Option<Note> {
    let deadline = life.deadline()?.max(deletion.from);
    let mut states =
        pods.iter().filter_map(|pod| pod.track.at(deletion.to.minus(TERMINATION_POLLS)));
    let pod = states.find(|pod| is_drainable(pod) && deadline < deletion.to)?;
    let (name, pod_name, late) = (life.name(), &pod.meta.name, between(deadline, deletion.to));
    let message =
        format!("{late} after its termination deadline, {name} was still waiting for {pod_name}.");
    let was_terminating = pod.meta.deleting.is_some_and(|end| end > deadline);
    Some(
        Note::on(life, message)
            .naming(pod_name)
            .cite(pod)
            .like(&DEADLINE_IGNORES_TERMINATING_POD, was_terminating),
    )
}

fn stuck(life: &Life, deletion: Span, timing: Timing) -> Note {
    let (name, age) = (life.name(), format_duration(deletion.length()));
    let idle = if timing == Timing::NotYetDue { "" } else { ", with nothing left to wait for" };
    let mut note =
        Note::on(life, format!("{name} was still there {age} after its deletion began{idle}."));
    let refusal =
        life.writes.iter().rfind(|it| it.at >= deletion.from && it.status == 422 && !it.injected);
    if let Some(error) = refusal.and_then(|write| write.error.as_deref()) {
        note = note.adding(&format!("The API server refused: {}.", one_line(error)));
    }
    note.cite(life.instance.at(deletion.to)).cite(life.node.gone).cite(refusal.copied())
}

/// Pods and volumes, as far as the deadline lets them hold the node.
fn drain_waits(case: &Case, life: &Life, pods: &[Tenant]) -> Spans {
    let deadline = deadline_as_written(life).unwrap_or(Timestamp::MAX);
    let mut until_deadline: Vec<_> =
        life.volumes.iter().flat_map(|volume| volume.spans(|_| true)).collect();
    let mut exits = Vec::new();
    for pod in pods {
        let awaited = pod.awaited();
        until_deadline.extend(pod.may_refuse_eviction(case).flat_map(|span| awaited.within(span)));
        for (state, span) in pod.track.periods() {
            match state.meta.deleting {
                Some(end) if end <= deadline.max(state.at).plus(SKEW) => {
                    exits.extend(awaited.within(span))
                }
                Some(_) => until_deadline.extend(awaited.within(span)),
                None => {}
            }
        }
    }
    let waits = until_deadline.into_iter().map(|wait| wait.ending_by(deadline)).chain(exits);
    let node_gone = life.when(Milestone::NodeGone).unwrap_or(Timestamp::MAX);
    waits.map(|wait| wait.ending_by(node_gone)).collect()
}

/// A deadline in the past counts from when it was written.
fn deadline_as_written(life: &Life) -> Option<Timestamp> {
    let deadline = deadline_of(life.claim.last()?.value)?;
    Some(deadline.max(life.claim.find(|claim| deadline_of(claim) == Some(deadline))?.at))
}

fn other_waits(case: &Case, life: &Life) -> Spans {
    let is_foreign = |finalizer: &String| finalizer != keys::TERMINATION_FINALIZER;
    let held_by_others = life.node.spans(|node| node.meta.finalizers.iter().any(is_foreign));
    let shutdown = match case.covers(&[Source::Instances]) {
        true => life.instance.spans(|instance| instance.state == InstanceState::ShuttingDown),
        false => {
            life.claim.spans(|claim| claim.conditions.is_true(Conditions::INSTANCE_TERMINATING))
        }
    };
    shutdown.into_iter().chain(held_by_others).collect()
}

/// A dump does not show what a drain waits for, so only a deadline or a missing launch accuses.
fn from_dump(case: &Case, life: &Life, notes: &mut Notes) {
    let Some(claim) = life.claim.last().filter(|claim| claim.meta.has_termination_finalizer())
    else {
        return;
    };
    let Some(began) = claim.meta.deleting else { return };
    let shutting_down = claim.conditions.is_true(Conditions::INSTANCE_TERMINATING)
        && life.reached(Milestone::InstanceTerminated).is_none();
    let slack =
        claim.node.as_ref().map_or(secs(0), |_| case.limits().reaction.saturating_add(STUCK_POD));
    let passed =
        deadline_of(&claim).filter(|deadline| !shutting_down && deadline.plus(slack) < claim.at);
    let (name, age) = (life.name(), between(began, claim.at));
    let note = |message| {
        Note::on(life, message).cite(claim).like(&SPEC_IS_IMMUTABLE, has_respelled_request(&claim))
    };
    if let Some(deadline) = passed {
        let late = between(deadline, claim.at);
        notes.violated(note(format!(
            "{name} was still there {late} after its termination deadline."
        )));
    } else if claim.at <= began.plus(case.limits().deletion) {
        notes.unfinished(note(format!("{name} had been deleting for {age}.")));
    } else if claim.provider_id.is_none() && !claim.conditions.is_true(Conditions::LAUNCHED) {
        notes.violated(note(format!(
            "{name} had been deleting for {age}, with no instance to wait for."
        )));
    } else {
        let node = life.node_name();
        notes.inconclusive(note(format!(
            "{name} had been deleting for {age}, and the dump does not show what it waits for. \
             See `kubectl get pods -A --field-selector spec.nodeName={node}` and \
             `kubectl get pdb -A`."
        )));
    }
}

/// Plain digits that end in `000` are written back with a suffix, which changes an immutable spec.
fn has_respelled_request(claim: &Claim) -> bool {
    claim
        .requests
        .values()
        .any(|it| it.ends_with("000") && it.bytes().all(|byte| byte.is_ascii_digit()))
}
