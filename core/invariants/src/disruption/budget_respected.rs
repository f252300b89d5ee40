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
    let (mut present, mut disrupted) = (Vec::new(), Vec::new());
    let mut candidates = BTreeMap::<_, Vec<_>>::new();
    for &timeline in members {
        if let Some(counted) = counted(timeline) {
            present.push(counted);
            disrupted.extend(disrupting(history, timeline, counted));
        }
        timeline.commands.iter().for_each(|&it| candidates.entry(it).or_default().push(timeline));
    }
    let (size, disrupting) = (SpanCounter::of(present), SpanCounter::of(disrupted));
    for (index, candidates) in candidates {
        check_command(history, &history.commands[index], &candidates, &size, &disrupting, findings);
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
fn counted(timeline: &NodeTimeline) -> Option<Span> {
    let initialized =
        timeline.node.find(|node| node.meta.label(keys::INITIALIZED) == Some("true"))?;
    Some(Span::until(initialized.at.minus(SKEW), timeline.node.gone.map(|gone| gone.at)))
}

/// While a node was sure to use up budget, for a command that started then.
fn disrupting(history: &IndexedHistory, timeline: &NodeTimeline, counted: Span) -> Spans {
    let terminating =
        timeline.claim.find(|claim| claim.conditions.is_true(Conditions::INSTANCE_TERMINATING));
    let ends = [
        terminating.map(|it| it.at),
        timeline.when(Milestone::InstanceTerminating),
        timeline.when(Milestone::ClaimGone),
    ];
    let released = ends.into_iter().flatten().fold(counted.to, Timestamp::min);
    let unavailable = timeline.node.spans(|node| !node.is_ready()).into_iter();
    let unavailable =
        unavailable.chain(timeline.when(Milestone::Deleting).map(|began| Span::until(began, None)));
    let unavailable =
        unavailable.map(|span| Span::new(span.from.max(counted.from).plus(LOOK_BACK), span.to));
    let tainted = timeline.tainted();
    let picked = history.commands_of(timeline).filter_map(|command| {
        let untainted =
            tainted.interrupt(Span::new(command.start.at, command.start.at.plus(LOOK_BACK)))?;
        let failed = history.failure_of(command).map_or(Timestamp::MAX, |failure| failure.at);
        Some(Span::new(command.start.at, untainted.min(failed)))
    });
    unavailable
        .chain(picked)
        .map(|span| Span::new(span.from, span.to.min(released).minus(SKEW)))
        .collect()
}

fn check_command(
    history: &IndexedHistory,
    command: &Disruption,
    candidates: &[&NodeTimeline],
    size: &SpanCounter,
    disrupting: &SpanCounter,
    findings: &mut Findings,
) {
    let at = command.start.at;
    let window = Span::new(history.as_read_at(at).from.minus(LOOK_BACK), at.plus(SKEW));
    let Some(pool) = history.pool_of(candidates[0]) else { return };
    let nodes = size.during(window);
    let limits = pool
        .during(window)
        .iter()
        .map(|state| Some((budgets::limit(state, command.reason, nodes, window)?, *state)));
    let Some((limit, state)) =
        limits.collect::<Option<Vec<_>>>().and_then(|it| it.into_iter().max_by_key(|it| it.0))
    else {
        return;
    };
    let (picked, used) = (candidates.len(), disrupting.during(Span::new(at, at)));
    let message = format!(
        "A command picked {picked} from {}, whose budget was {limit} \
         with {used} already disrupted.",
        state.meta.name
    );
    let note = candidates
        .iter()
        .copied()
        .fold(Note::new(message).naming(&state.meta.name), Note::about)
        .cite(state)
        .cite(command.start);
    if picked + used <= limit {
        findings.held(note)
    } else {
        findings.violated_unless_missed(Span::around(at), SOURCES, note)
    }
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
