use std::collections::BTreeMap;

use super::left_alone;
use crate::prelude::*;

pub const BUDGET_RESPECTED: Invariant = Invariant {
    name: "budget-respected",
    topic: super::TOPIC,
    kind: Promise,
    statement: "A command picks no more of a pool's nodes than its budgets leave, counting those \
                that are not Ready, deleting or already picked.",
    exceptions: &[
        "It is no standing cap: forceful deletes, failing nodes and edited budgets may exceed it \
         later.",
        "The most lenient state of the half minute before the command counts.",
    ],
    since: Some(Version::new(0, 34, 0)),
    needs: &[],
};

pub const LINK: Option<&str> = karpenter_docs!("concepts/disruption.md?plain=1#L315-L325");

const SOURCES: &[Source] = &[Source::Claims, Source::Nodes, Source::Pools];
/// Budgets are read before the search for candidates, and again after a wait of 15 seconds.
const LOOK_BACK: SignedDuration = secs(30);

pub fn check(history: &IndexedHistory, findings: &mut Findings) {
    let mut pools = BTreeMap::<_, Vec<_>>::new();
    for timeline in history.timelines_with(SOURCES) {
        check_zero_budget(history, timeline, findings);
        pools.entry(timeline.pool()).or_default().push(timeline);
    }
    pools.values().for_each(|members| check_pool(history, members, findings));
}

fn check_pool(history: &IndexedHistory, members: &[&NodeTimeline], findings: &mut Findings) {
    let mut candidates = BTreeMap::<_, Vec<_>>::new();
    for &timeline in members {
        timeline.commands.iter().for_each(|&it| candidates.entry(it).or_default().push(timeline));
    }
    let [recorded, lenient] =
        [false, true].map(|is_lenient| PoolCounts::of(history, members, is_lenient));
    for (index, candidates) in candidates {
        let command = &history.commands[index];
        let Some((note, fits)) = recorded.judge(history, command, &candidates) else { continue };
        if fits {
            findings.held(note);
        } else if let Some((note, false)) = lenient.judge(history, command, &candidates) {
            findings.violated_unless_missed(Span::around(command.start.at), SOURCES, note);
        } else {
            findings.not_shown(note, "The half minute before it had a state that allowed this.");
        }
    }
}

/// A pool's nodes over time: as recorded, or as leniently as the controller can have seen them.
struct PoolCounts {
    is_lenient: bool,
    size: SpanCounter,
    disrupting: SpanCounter,
}

impl PoolCounts {
    fn of(history: &IndexedHistory, members: &[&NodeTimeline], is_lenient: bool) -> Self {
        let (mut present, mut disrupted) = (Vec::new(), Vec::new());
        for &timeline in members {
            if let Some(counted) = counted(timeline, is_lenient) {
                present.push(counted);
                disrupted.extend(disrupting(history, timeline, counted, is_lenient));
            }
        }
        Self { is_lenient, size: SpanCounter::of(present), disrupting: SpanCounter::of(disrupted) }
    }

    /// What the command did, and whether the budget had room for it. Nothing if there is no limit.
    fn judge(
        &self,
        history: &IndexedHistory,
        command: &Disruption,
        candidates: &[&NodeTimeline],
    ) -> Option<(Note, bool)> {
        let at = command.start.at;
        let window = match self.is_lenient {
            true => Span::new(history.as_read_at(at).from.minus(LOOK_BACK), at.plus(SKEW)),
            false => Span::instant(at),
        };
        let nodes = self.size.during(window).max(candidates.len());
        let states = history.pool_of(candidates[0])?.during(window).iter();
        let limits = states
            .map(|state| Some((budgets::limit(state, command.reason, nodes, window)?, *state)));
        let (limit, state) =
            limits.collect::<Option<Vec<_>>>()?.into_iter().max_by_key(|it| it.0)?;
        let (picked, used) = (candidates.len(), self.disrupting.during(Span::instant(at)));
        let pool = &state.meta.name;
        let message = format!(
            "A command picked {picked} from {pool}, whose budget was {limit} \
             with {used} already disrupted."
        );
        let note = candidates.iter().copied().fold(Note::new(message).naming(pool), Note::about);
        Some((note.cite(state).cite(command.start), picked + used <= limit))
    }
}

/// Counts spans in logarithmic time.
struct SpanCounter {
    starts: Vec<Timestamp>,
    ends: Vec<Timestamp>,
}

impl SpanCounter {
    fn of(spans: Vec<Span>) -> Self {
        let (mut starts, mut ends): (Vec<_>, Vec<_>) =
            spans.iter().filter(|it| it.from < it.to).map(|it| (it.from, it.to)).unzip();
        starts.sort_unstable();
        ends.sort_unstable();
        Self { starts, ends }
    }

    /// Those that began before the window's end and had not ended before its start.
    fn during(&self, window: Span) -> usize {
        self.starts.partition_point(|it| *it < window.to)
            - self.ends.partition_point(|it| *it < window.from)
    }
}

/// While a node may have counted towards its pool's size.
fn counted(timeline: &NodeTimeline, is_lenient: bool) -> Option<Span> {
    let initialized =
        timeline.node.find(|node| node.meta.label(keys::INITIALIZED) == Some("true"))?;
    let from = if is_lenient { initialized.at.minus(SKEW) } else { initialized.at };
    Some(Span::until(from, timeline.node.gone.map(|gone| gone.at)))
}

/// While a node used up budget, for a command that started then.
fn disrupting(
    history: &IndexedHistory,
    timeline: &NodeTimeline,
    counted: Span,
    is_lenient: bool,
) -> Spans {
    let (look_back, skew) = if is_lenient { (LOOK_BACK, SKEW) } else { (secs(0), secs(0)) };
    let terminating =
        timeline.claim.find(|claim| claim.conditions.is_true(Conditions::INSTANCE_TERMINATING));
    let ends = [
        terminating.map(|it| it.at),
        timeline.when(Milestone::InstanceTerminating),
        timeline.when(Milestone::ClaimGone),
    ];
    let released = ends.into_iter().flatten().fold(counted.to, Timestamp::min);
    // A command's own line can be recorded after the deletion that it causes.
    let by_command = history
        .commands_of(timeline)
        .last()
        .filter(|_| matches!(timeline.cause, Some((Cause::Command, _))));
    let deleting = timeline
        .when(Milestone::Deleting)
        .map(|began| by_command.map_or(began, |it| it.start.at.max(began)));
    let unavailable = timeline.node.spans(|node| !node.is_ready()).into_iter();
    let unavailable = unavailable.chain(deleting.map(|began| Span::until(began, None)));
    let unavailable =
        unavailable.map(|span| Span::new(span.from.max(counted.from).plus(look_back), span.to));
    let tainted = timeline.tainted();
    let picked = history.commands_of(timeline).filter_map(|command| {
        let untainted =
            tainted.interrupt(Span::new(command.start.at, command.start.at.plus(LOOK_BACK)))?;
        let failed = history.failure_of(command).map_or(Timestamp::MAX, |failure| failure.at);
        // A line that is read long after its taint looks like a second pick of the same node.
        let next = history.commands_of(timeline).find(|it| it.start > command.start);
        let next = next.map_or(Timestamp::MAX, |it| it.start.at);
        Some(Span::new(command.start.at, untainted.min(failed).min(next)))
    });
    unavailable
        .chain(picked)
        .map(|span| Span::new(span.from, span.to.min(released).minus(skew)))
        .collect()
}

/// A budget that lets no command start is exercised by the node that it holds back.
fn check_zero_budget(history: &IndexedHistory, timeline: &NodeTimeline, findings: &mut Findings) {
    let Some(pool) = history.pool_of(timeline) else { return };
    let reasons =
        [DisruptionReason::Drifted, DisruptionReason::Empty, DisruptionReason::Underutilized];
    let is_closed = |pool: &Pool, at: Timestamp| {
        let first_pass = Span::new(at, at.plus(DISRUPTION_POLL));
        reasons.iter().any(|&it| budgets::limit(pool, Some(it), 1, first_pass) == Some(0))
    };
    let closed = timeline.eligible().flat_map(|eligible| {
        let periods = pool
            .periods()
            .filter(move |(state, span)| is_closed(state, span.from.max(eligible.from)));
        periods.map(|(_, span)| span)
    });
    if let Some(span) = left_alone(history, timeline, &closed.collect()) {
        let message = format!("A budget of zero held {} back.", timeline.name());
        findings.held(
            timeline.note(message).cite(pool.at(span.from)).cite(timeline.claim.at(span.from)),
        );
    }
}
