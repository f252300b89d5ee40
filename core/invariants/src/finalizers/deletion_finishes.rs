use super::progress;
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

pub const LINK: Option<&str> = karpenter_docs!("concepts/disruption.md?plain=1#L285-L294");

const SOURCES: &[Source] = &[Source::Claims, Source::Nodes, Source::Pods, Source::Instances];
/// All that can show a reason to wait.
const WAITS: &[Source] =
    &[Source::Claims, Source::Nodes, Source::Pods, Source::PodBudgets, Source::VolumeAttachments];

pub fn check(history: &IndexedHistory, findings: &mut Findings) {
    history.timelines.iter().for_each(|it| check_node(history, it, findings));
    check_nameless_lines(history, findings);
}

fn check_node(history: &IndexedHistory, timeline: &NodeTimeline, findings: &mut Findings) {
    if let Some(rejection) = timeline.lines.iter().find(|line| is_final_rejection(line)) {
        findings.violated(
            rejected(timeline.name(), *rejection).about(timeline).cite(timeline.claim_deleted()),
        );
    } else if let Some(claim) = timeline.claim.find(|claim| claim.meta.deleting.is_some()) {
        if history.covers(WAITS) {
            from_watch(history, timeline, claim, findings);
        } else if !history.is_live() && timeline.reached(Milestone::ClaimGone).is_none() {
            from_dump(history, timeline, findings);
        }
    }
}

fn check_nameless_lines(history: &IndexedHistory, findings: &mut Findings) {
    if let Some(line) =
        history.all.lines.iter().find(|line| names_no_node(line) && is_final_rejection(line))
    {
        findings.violated(rejected("a claim that the line does not name", *line));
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
    Note::new(message).cite(line).known_bug(&SPEC_IS_IMMUTABLE, error.contains("spec is immutable"))
}

fn from_watch(
    history: &IndexedHistory,
    timeline: &NodeTimeline,
    deleting: Seen<Claim>,
    findings: &mut Findings,
) {
    let released = timeline
        .claim
        .find(|it| it.meta.deleting.is_some() && !it.meta.has_termination_finalizer());
    let done = released.map(|claim| claim.moment()).or(timeline.claim.gone);
    let within = history.limits.reaction.saturating_add(TERMINATION_POLLS);
    let waits = [&drain_waits(history, timeline), &other_waits(history, timeline)];
    let timing = history.timing(
        Work::Deleting(timeline),
        deleting.at,
        within,
        done.map(|done| done.at),
        &waits,
        SOURCES,
    );
    let span = Span::new(deleting.at, done.map_or(history.end, |done| done.at));
    if timing == Timing::Met {
        let message = format!(
            "{} was released {} after its deletion began.",
            timeline.name(),
            between(history.time_of(Milestone::Deleting, deleting.moment()), span.to)
        );
        findings.held(timeline.note(message).cite(deleting).cite(done));
    }
    findings.unless_met(timing, || {
        let note = past_deadline(timeline, span).unwrap_or_else(|| stuck(timeline, span, timing));
        note.cite(deleting).known_bug(&SPEC_IS_IMMUTABLE, has_respelled_request(&deleting))
    });
}

fn past_deadline(timeline: &NodeTimeline, deletion: Span) -> Option<Note> {
    let deadline = timeline.deadline()?.max(deletion.from);
    let mut states =
        timeline.pods.iter().filter_map(|pod| pod.object.at(deletion.to.minus(TERMINATION_POLLS)));
    let pod = states.find(|pod| is_drainable(pod) && deadline < deletion.to)?;
    let (name, pod_name, late) = (timeline.name(), &pod.meta.name, between(deadline, deletion.to));
    let message =
        format!("{late} after its termination deadline, {name} was still waiting for {pod_name}.");
    let was_terminating = pod.meta.deleting.is_some_and(|end| end > deadline);
    Some(
        timeline
            .note(message)
            .naming(pod_name)
            .cite(pod)
            .known_bug(&DEADLINE_IGNORES_TERMINATING_POD, was_terminating),
    )
}

fn stuck(timeline: &NodeTimeline, deletion: Span, timing: Timing) -> Note {
    let (name, age) = (timeline.name(), format_duration(deletion.length()));
    let idle = if timing == Timing::NotYetDue { "" } else { ", with nothing left to wait for" };
    let mut note =
        timeline.note(format!("{name} was still there {age} after its deletion began{idle}."));
    let refusal = timeline
        .writes
        .iter()
        .rfind(|it| it.at >= deletion.from && it.status == 422 && !it.injected);
    if let Some(error) = refusal.and_then(|write| write.error.as_deref()) {
        note = note.adding(&format!("The API server refused: {}.", one_line(error)));
    }
    if timeline.pods.iter().any(|pod| pod.awaited().touch(deletion)) {
        note = note.doubted_in_a_watch("An admission webhook may have refused to evict a pod.");
    }
    note.cite(timeline.instance.at(deletion.to)).cite(timeline.node.gone).cite(refusal.copied())
}

/// Pods and volumes, as far as the deadline lets them hold the node.
fn drain_waits(history: &IndexedHistory, timeline: &NodeTimeline) -> Spans {
    let deadline = deadline_as_written(timeline).unwrap_or(Timestamp::MAX);
    let mut until_deadline: Vec<_> =
        timeline.volumes.iter().flat_map(|volume| volume.spans(|_| true)).collect();
    let mut exits = Vec::new();
    for pod in &timeline.pods {
        let awaited = pod.awaited();
        until_deadline
            .extend(pod.may_refuse_eviction(history).flat_map(|span| awaited.within(span)));
        for (state, span) in pod.object.periods() {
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
    let node_gone = timeline.when(Milestone::NodeGone).unwrap_or(Timestamp::MAX);
    waits.map(|wait| wait.ending_by(node_gone)).collect()
}

/// A deadline in the past counts from when it was written.
fn deadline_as_written(timeline: &NodeTimeline) -> Option<Timestamp> {
    let deadline = deadline_of(timeline.claim.last()?.value)?;
    Some(deadline.max(timeline.claim.find(|claim| deadline_of(claim) == Some(deadline))?.at))
}

fn other_waits(history: &IndexedHistory, timeline: &NodeTimeline) -> Spans {
    let is_foreign = |finalizer: &String| finalizer != keys::TERMINATION_FINALIZER;
    let held_by_others = timeline.node.spans(|node| node.meta.finalizers.iter().any(is_foreign));
    let shutdown = match history.covers(&[Source::Instances]) {
        true => timeline.instance.spans(|instance| instance.state == InstanceState::ShuttingDown),
        false => {
            timeline.claim.spans(|claim| claim.conditions.is_true(Conditions::INSTANCE_TERMINATING))
        }
    };
    shutdown.into_iter().chain(held_by_others).collect()
}

/// A dump does not show what a drain waits for, so only a deadline or a missing launch is a violation.
fn from_dump(history: &IndexedHistory, timeline: &NodeTimeline, findings: &mut Findings) {
    let Some(claim) = timeline.claim.last().filter(|claim| claim.meta.has_termination_finalizer())
    else {
        return;
    };
    let Some(began) = claim.meta.deleting else { return };
    let shutting_down = claim.conditions.is_true(Conditions::INSTANCE_TERMINATING)
        && timeline.reached(Milestone::InstanceTerminated).is_none();
    let slack =
        claim.node.as_ref().map_or(secs(0), |_| history.limits.reaction.saturating_add(STUCK_POD));
    let passed =
        deadline_of(&claim).filter(|deadline| !shutting_down && deadline.plus(slack) < claim.at);
    let (name, age) = (timeline.name(), between(began, claim.at));
    let note = |message| {
        timeline
            .note(message)
            .cite(claim)
            .known_bug(&SPEC_IS_IMMUTABLE, has_respelled_request(&claim))
    };
    if let Some(deadline) = passed {
        let late = between(deadline, claim.at);
        findings.violated(note(format!(
            "{name} was still there {late} after its termination deadline."
        )));
    } else if claim.at <= began.plus(history.limits.deletion) {
        findings.unfinished(note(match history.lasted(began, claim.at) {
            Some(age) => format!("{name} had been deleting for {age}."),
            None => format!("{name} is deleting."),
        }));
    } else if claim.provider_id.is_none() && !claim.conditions.is_true(Conditions::LAUNCHED) {
        findings.violated(note(format!(
            "{name} had been deleting for {age}, with no instance to wait for."
        )));
    } else {
        let (node, instance) = (timeline.node_name(), timeline.instance_name());
        let wait = progress::wait(history, timeline);
        let see = match wait.as_ref().is_some_and(|wait| wait.is_for_instance) {
            true => format!("`aws ec2 describe-instances` for {instance}"),
            false => format!(
                "`kubectl get pods -A --field-selector spec.nodeName={node}` and `kubectl get pdb -A`"
            ),
        };
        let why = wait.map_or(", and the dump does not show what it waits for".into(), |wait| {
            in_parens(Some(&wait.what))
        });
        findings.inconclusive(note(format!("{name} had been deleting for {age}{why}. See {see}.")));
    }
}

/// Plain digits that end in `000` are written back with a suffix, which changes an immutable spec.
fn has_respelled_request(claim: &Claim) -> bool {
    claim
        .requests
        .values()
        .any(|it| it.ends_with("000") && it.bytes().all(|byte| byte.is_ascii_digit()))
}
