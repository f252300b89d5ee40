use std::collections::BTreeMap;

use super::spared;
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

const SOURCES: &[Source] = &[Source::Claims, Source::Nodes, Source::Pools];
/// Budgets are read before the search for candidates, and again after a wait of 15 seconds.
const LOOK_BACK: SignedDuration = secs(30);

pub const CHECKS: &[Check] = &[
    Check::EachLife(SOURCES, judge_restraint),
    Check::Fleet(SOURCES, |_| Box::new(Pools::default())),
];

#[derive(Default)]
struct Pools<'a>(BTreeMap<Option<&'a str>, Members<'a>>);

impl<'a> Tally<'a> for Pools<'a> {
    fn add(&mut self, case: &'a Case<'a>, life: &'a Life<'a>, _: &[Tenant]) {
        let members = self.0.entry(life.pool()).or_default();
        if let Some(counted) = counted(life) {
            members.counted.push(counted);
            members.disrupting.extend(disrupting(case, life, counted));
        }
        for &command in &life.commands {
            members.picks.entry(command).or_default().push(life);
        }
    }

    fn judge(self: Box<Self>, case: &Case, notes: &mut Notes) {
        for members in self.0.into_values() {
            let (size, disrupting) = (Census::of(members.counted), Census::of(members.disrupting));
            for (index, candidates) in members.picks {
                judge_command(case, &case.commands[index], &candidates, &size, &disrupting, notes);
            }
        }
    }
}

/// What the nodes of one pool went through.
#[derive(Default)]
struct Members<'a> {
    counted: Vec<Span>,
    disrupting: Vec<Span>,
    /// The candidates of each command.
    picks: BTreeMap<usize, Vec<&'a Life<'a>>>,
}

/// Counts spans in logarithmic time.
struct Census {
    starts: Vec<Timestamp>,
    ends: Vec<Timestamp>,
}

impl Census {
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
fn counted(life: &Life) -> Option<Span> {
    let initialized = life.node.find(|node| node.meta.label(keys::INITIALIZED) == Some("true"))?;
    Some(Span::until(initialized.at.minus(SKEW), life.node.gone.map(|gone| gone.at)))
}

/// While a node was sure to use up budget, for a command that started then.
fn disrupting(case: &Case, life: &Life, counted: Span) -> Spans {
    let terminating =
        life.claim.find(|claim| claim.conditions.is_true(Conditions::INSTANCE_TERMINATING));
    let ends = [
        terminating.map(|it| it.at),
        life.when(Milestone::InstanceTerminating),
        life.when(Milestone::ClaimGone),
    ];
    let released = ends.into_iter().flatten().fold(counted.to, Timestamp::min);
    let unwell = life.node.spans(|node| !node.is_ready()).into_iter();
    let unwell = unwell.chain(life.when(Milestone::Deleting).map(|began| Span::until(began, None)));
    let unwell = unwell.map(|span| Span::new(span.from.max(counted.from).plus(LOOK_BACK), span.to));
    let tainted = life.tainted();
    let picked = case.commands_of(life).filter_map(|command| {
        let untainted =
            tainted.interrupt(Span::new(command.start.at, command.start.at.plus(LOOK_BACK)))?;
        let failed = case.failure_of(command).map_or(Timestamp::MAX, |failure| failure.at);
        Some(Span::new(command.start.at, untainted.min(failed)))
    });
    unwell
        .chain(picked)
        .map(|span| Span::new(span.from, span.to.min(released).minus(SKEW)))
        .collect()
}

fn judge_command(
    case: &Case,
    command: &Disruption,
    candidates: &[&Life],
    size: &Census,
    disrupting: &Census,
    notes: &mut Notes,
) {
    let at = command.start.at;
    let window = Span::new(case.as_read_at(at).from.minus(LOOK_BACK), at.plus(SKEW));
    let Some(pool) = case.pool_of(candidates[0]) else { return };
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
        notes.held(note)
    } else {
        notes.violated_unless_missed(Span::around(at), SOURCES, note)
    }
}

/// A budget that lets no command start is exercised by the node that it holds back.
fn judge_restraint(case: &Case, life: &Life, notes: &mut Notes) {
    let Some(pool) = case.pool_of(life) else { return };
    let reasons =
        [DisruptionReason::Drifted, DisruptionReason::Empty, DisruptionReason::Underutilized];
    let is_closed = |pool: &Pool, at: Timestamp| {
        let first_pass = Span::new(at, at.plus(DISRUPTION_POLL));
        reasons.iter().any(|&it| budgets::limit(pool, Some(it), 1, first_pass) == Some(0))
    };
    let closed = life.eligible().flat_map(|eligible| {
        let periods = pool
            .periods()
            .filter(move |(state, span)| is_closed(state, span.from.max(eligible.from)));
        periods.map(|(_, span)| span)
    });
    if let Some(span) = spared(case, life, &closed.collect()) {
        let message = format!("A budget of zero held {} back.", life.name());
        notes.held(Note::on(life, message).cite(pool.at(span.from)).cite(life.claim.at(span.from)));
    }
}
