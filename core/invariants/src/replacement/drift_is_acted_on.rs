use crate::prelude::*;

pub const DRIFT_IS_ACTED_ON: Invariant = Invariant {
    name: "drift-is-acted-on",
    topic: super::TOPIC,
    kind: Promise,
    statement: "A drifted node that nothing protects is picked by a command.",
    exceptions: &[
        "A budget of zero, `do-not-disrupt`, a PodDisruptionBudget or a pod that was just bound \
         holds it back.",
        "So does any other node that is starting, not Ready, in a command or deleting.",
        "Its pods must fit somewhere. Static pools are not judged, since their limit may leave \
         no room.",
    ],
    since: None,
    needs: &[],
};

const SOURCES: &[Source] = &[Source::Claims, Source::Nodes, Source::Pods, Source::Pools];
/// The longest time for which Karpenter does not repeat an event.
const EVENT_SILENCE: SignedDuration = mins(15);

pub const CHECKS: &[Check] = &[Check::Fleet(SOURCES, |_| Box::new(Drifts::default()))];

#[derive(Default)]
struct Drifts<'a> {
    /// While any node was in flux.
    busy: Vec<Span>,
    /// Each time that a node stayed Drifted, with its own excuses.
    drifted: Vec<(&'a Life<'a>, Span, Spans)>,
}

impl<'a> Tally<'a> for Drifts<'a> {
    fn add(&mut self, case: &'a Case<'a>, life: &'a Life<'a>, pods: &[Tenant]) {
        self.busy.extend(in_flux(life));
        let drifted = life
            .claim
            .spans(|it| it.conditions.is_true(Conditions::DRIFTED) && it.meta.deleting.is_none());
        self.drifted.extend(drifted.iter().map(|span| (life, span, excuses(case, life, pods))));
    }

    fn judge(self: Box<Self>, case: &Case, notes: &mut Notes) {
        let busy = Spans::from_iter(self.busy);
        for (life, span, excuses) in self.drifted {
            judge_drift(case, life, span, &[&busy, &excuses], notes);
        }
    }
}

fn judge_drift(case: &Case, life: &Life, span: Span, waits: &[&Spans], notes: &mut Notes) {
    let timing = case.clock.timing(&Duty {
        from: span.from,
        within: case.limits().reaction.saturating_add(DISRUPTION_POLL),
        done: span.end(),
        seen_until: case.end,
        waits,
        sources: SOURCES,
    });
    let marked = life.claim.at(span.from);
    let picked = case.commands_of(life).rfind(|command| command.start.at >= span.from.minus(SKEW));
    let goes_ahead = span.end().is_some() || life.tainted().touch(Span::instant(case.end));
    match (timing, picked) {
        (Timing::Kept | Timing::NotYetDue, Some(command)) if goes_ahead => {
            let wait = between(span.from, command.start.at);
            let message = format!("{} was picked {wait} after it drifted.", life.name());
            notes.held(Note::on(life, message).cite(marked).cite(command.start));
        }
        _ => notes.unless_kept(timing, || {
            neglect(case, life, span.ending_by(case.end), picked).cite(marked)
        }),
    }
}

fn neglect(case: &Case, life: &Life, drifted: Span, picked: Option<&Disruption>) -> Note {
    let (name, length) = (life.name(), format_duration(drifted.length()));
    let is_empty = !case.pods_of(life).iter().any(|pod| pod.occupies(Span::instant(drifted.to)));
    let what = if picked.is_some() {
        "no command followed the one that was abandoned"
    } else {
        "no command picked it"
    };
    let note = Note::on(life, format!("{name} stayed Drifted for {length}, and {what}."));
    let note = note.cite(picked.map(|command| command.start)).cite(life.node.at(drifted.to));
    note.like(&CANDIDATE_STAYS_MARKED, picked.is_some()).like(&EMPTY_DRIFTED_NODE_STAYS, is_empty)
}

/// While a node may use up a budget, or keep others' pods from being placed.
fn in_flux(life: &Life) -> impl Iterator<Item = Span> + use<> {
    let claim = life
        .claim
        .spans(|it| it.meta.deleting.is_some() || !it.conditions.is_true(Conditions::INITIALIZED));
    let node = life.node.spans(|it| {
        it.meta.pool().is_some() && (!it.is_ready() || it.has_taint(keys::DISRUPTED_TAINT))
    });
    claim.into_iter().chain(node)
}

fn excuses(case: &Case, life: &Life, pods: &[Tenant]) -> Spans {
    let mut spans = Vec::from_iter(life.opted_out());
    for pod in pods {
        spans.push(Span::new(pod.bound.at, pod.bound.at.plus(NOMINATION)));
        if !life.has_termination_grace() {
            spans.extend(pod.may_refuse_eviction(case));
        }
    }
    let no_room = life
        .events
        .iter()
        .filter(|it| it.reason == "DisruptionBlocked" && it.message.contains("would schedule"));
    spans.extend(no_room.map(|event| Span::new(event.at, event.at.plus(EVENT_SILENCE))));
    match case.pool_of(life) {
        Some(pool) => spans.extend(pool.spans(|pool| {
            pool.replicas.is_some()
                || pool.meta.deleting.is_some()
                || budgets::may_be_closed(pool, DisruptionReason::Drifted)
        })),
        None => spans.push(Span::until(Timestamp::MIN, None)),
    }
    spans.into_iter().collect()
}
