//! Nodes that are removed soon after they are made, each followed by another.

use std::collections::BTreeMap;

use jiff::Timestamp;
use plumbline_invariants::analysis::{IndexedHistory, NodeTimeline};

use super::prelude::*;
use crate::symptom::pool_of_claim;

const SHORT_LIFE: SignedDuration = SignedDuration::from_mins(30);
const FEWEST_ROUNDS: usize = 3;
/// When a node's successor is made, counted from the decision to remove the node.
const SUCCESSOR: [SignedDuration; 2] =
    [SignedDuration::from_secs(-10), SignedDuration::from_mins(10)];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Why {
    Underutilized,
    Empty,
    Drifted,
    Expired,
    NeverJoined,
    Unhealthy,
}

struct Life<'a> {
    name: &'a str,
    made: Timestamp,
    picked: Moment,
    why: Why,
}

pub fn find(context: &Context) -> Vec<Trouble> {
    let history = context.history;
    let mut lives = BTreeMap::<_, Vec<Life>>::new();
    for timeline in &history.timelines {
        if let Some((made, (why, picked))) = made(timeline).zip(removal(history, timeline))
            && made < picked.at
            && picked.at.duration_since(made) <= SHORT_LIFE
        {
            let pool =
                timeline.pool().or_else(|| pool_of_claim(timeline.lifecycle.claim.as_deref()?));
            // Consolidation calls a node empty or underutilized by turns.
            let family = if why == Why::Empty { Why::Underutilized } else { why };
            lives.entry((pool, family)).or_default().push(Life {
                name: timeline.name(),
                made,
                picked,
                why,
            });
        }
    }
    let loops = lives.into_iter().filter_map(|(key, mut lives)| {
        lives.sort_by_key(|life| life.made);
        replaced_in_a_row(context, key, &latest_chain(&lives))
    });
    loops.chain(picked_again(context)).collect()
}

fn made(timeline: &NodeTimeline) -> Option<Timestamp> {
    let steps = [
        Milestone::Created,
        Milestone::Launched,
        Milestone::NodeAppeared,
        Milestone::Registered,
        Milestone::Initialized,
    ];
    let is_a_birth =
        |reason: &str| ["Launched", "DisruptionLaunching", "RegisteredNode"].contains(&reason);
    let by_event =
        || timeline.events.iter().find(|event| is_a_birth(&event.reason)).map(|event| event.at);
    steps.into_iter().find_map(|step| timeline.when(step)).or_else(by_event)
}

fn removal(history: &IndexedHistory, timeline: &NodeTimeline) -> Option<(Why, Moment)> {
    let decided = history.commands_of(timeline).rev().find_map(|command| {
        let why = match command.reason? {
            DisruptionReason::Underutilized => Why::Underutilized,
            DisruptionReason::Empty => Why::Empty,
            DisruptionReason::Drifted => Why::Drifted,
            DisruptionReason::Expired => Why::Expired,
        };
        command.failed.is_none().then_some((why, command.start))
    });
    let logged = || {
        timeline.lines.iter().find_map(|line| match line.fact.as_ref()? {
            Fact::Expired => Some((Why::Expired, line.moment())),
            Fact::Unhealthy => Some((Why::Unhealthy, line.moment())),
            Fact::TimedOut
            | Fact::ClaimReleased { launched: Some(true), registered: Some(false) } => {
                Some((Why::NeverJoined, line.moment()))
            }
            _ => None,
        })
    };
    let announced = || {
        let event = timeline.events.iter().find(|event| event.reason == "DisruptionTerminating")?;
        let words = [
            ("Empt", Why::Empty),
            ("Underutilized", Why::Underutilized),
            ("Consolidation", Why::Underutilized),
            ("Drift", Why::Drifted),
            ("Expir", Why::Expired),
        ];
        words
            .into_iter()
            .find(|(word, _)| event.message.contains(word))
            .map(|(_, why)| (why, event.moment()))
    };
    decided.or_else(logged).or_else(announced)
}

/// The latest line of lives that is long enough, in which each follows the removal of the last.
/// `lives` is in the order of their making.
fn latest_chain<'l, 'a>(lives: &'l [Life<'a>]) -> Vec<&'l Life<'a>> {
    let successor = |index: usize| {
        let since = |next: &Life| next.made.duration_since(lives[index].picked.at);
        let next = lives.partition_point(|next| since(next) < SUCCESSOR[0]).max(index + 1);
        lives.get(next).filter(|next| since(next) <= SUCCESSOR[1]).map(|_| next)
    };
    // For each life, the last of its line and the length of that.
    let mut lines = vec![(0, 0); lives.len()];
    for index in (0..lives.len()).rev() {
        let (end, length) = successor(index).map_or((index, 0), |next| lines[next]);
        lines[index] = (end, length + 1);
    }
    let long_enough = (0..lives.len()).filter(|&index| lines[index].1 >= FEWEST_ROUNDS);
    let first = long_enough.max_by_key(|&index| lines[index]);
    std::iter::successors(first, |&index| successor(index)).map(|index| &lives[index]).collect()
}

fn replaced_in_a_row(
    context: &Context,
    key: (Option<&str>, Why),
    chain: &[&Life],
) -> Option<Trouble> {
    let (first, last) = (chain.first()?, chain.last()?);
    let period =
        last.picked.at.duration_since(first.picked.at).checked_div(chain.len() as i32 - 1)?;
    let lives = || chain.iter().map(|life| life.picked.at.duration_since(life.made));
    let (shortest, longest) = (format_duration(lives().min()?), format_duration(lives().max()?));
    let age = if shortest == longest { shortest } else { format!("{shortest} to {longest}") };
    let is_empty = chain.iter().all(|life| life.why == Why::Empty);
    let (how, next) = match if is_empty { Why::Empty } else { key.1 } {
        Why::Underutilized => (
            "consolidated as underutilized",
            "Raise consolidateAfter in the NodePool, set a disruption budget for the reason Underutilized, or use consolidationPolicy WhenEmpty. Preferred affinities and spreads can make each new node look wasteful.",
        ),
        Why::Empty => (
            "consolidated as empty",
            "If pods come and go, raise consolidateAfter in the NodePool. If a pod stays pending, the scheduler refuses the node that Karpenter makes for it: its events say why, as for a DaemonSet, a taint or a volume that Karpenter did not expect.",
        ),
        Why::Drifted => (
            "replaced as drifted",
            "New nodes drift at once. Read the reason in the Drifted condition of one, and look for a tool that keeps changing the NodePool, the node class or the instances. A budget of 0 for the reason Drifted stops the loop meanwhile.",
        ),
        Why::Expired => ("replaced as expired", "Raise expireAfter in the NodePool."),
        Why::NeverJoined => (
            "deleted for never joining (no Node registered)",
            "Run `plumbline diagnose` while one of the instances is up.",
        ),
        Why::Unhealthy => {
            ("replaced as unhealthy", "Read the conditions of a new Node to see what fails on it.")
        }
    };
    let names: Vec<_> = chain.iter().map(|life| life.name).collect();
    let of = key.0.map(|pool| format!(" in NodePool {pool}")).unwrap_or_default();
    let message = format!(
        "A loop of short-lived nodes{of}: {} in a row were each {how} {age} after being made, one about every {}. They are {}.",
        chain.len(),
        format_duration(period),
        list(&names),
    );
    let explanation = Explanation {
        subjects: key.0.into_iter().chain(names).map(str::to_owned).collect(),
        message,
        next: next.to_owned(),
        lasting: !context.recovery.goes_on(last.picked.at, SHORT_LIFE + SUCCESSOR[1]),
    };
    let moments = chain.iter().map(|life| life.picked).collect();
    Some(context.trouble_at(TroubleKind::Churn, key, moments, explanation))
}

/// The same node is picked over and over, since each command fails.
fn picked_again(context: &Context) -> Option<Trouble> {
    let history = context.history;
    let nodes: Vec<_> =
        history.timelines.iter().filter(|it| it.commands.len() >= FEWEST_ROUNDS).collect();
    let worst = nodes.iter().max_by_key(|it| it.commands.len())?;
    let (first, last) =
        (history.commands_of(worst).next()?, history.commands_of(worst).next_back()?);
    let period = last.start.at.duration_since(first.start.at) / (worst.commands.len() as i32 - 1);
    let why = match last.reason {
        Some(DisruptionReason::Drifted) => " as drifted",
        Some(DisruptionReason::Expired) => " as expired",
        Some(DisruptionReason::Empty) => " for consolidation as empty",
        Some(DisruptionReason::Underutilized) => " for consolidation as underutilized",
        None => "",
    };
    let names: Vec<_> = nodes.iter().map(|it| it.name().to_owned()).collect();
    let message = format!(
        "A loop of disruptions that do not finish: Karpenter picks {} again and again{why}, up to {} times, about every {}.",
        some("node", &names),
        worst.commands.len(),
        format_duration(period),
    );
    let goes_on = |it: &&NodeTimeline| {
        let is_removed = [Milestone::Deleting, Milestone::NodeGone, Milestone::ClaimGone]
            .iter()
            .any(|step| it.reached(*step).is_some());
        let last = history.commands_of(it).next_back();
        !is_removed && !last.is_some_and(|last| context.recovery.goes_on(last.start.at, SHORT_LIFE))
    };
    let explanation = Explanation {
        subjects: names,
        message,
        next: "Each replacement fails to launch or to initialize, or the controller restarts before it does. Check again with `kubectl get nodeclaims -o yaml`, taken while one is starting.".to_owned(),
        lasting: nodes.iter().any(goes_on),
    };
    let moments = nodes.iter().flat_map(|it| history.commands_of(it)).map(|it| it.start).collect();
    Some(context.trouble_at(TroubleKind::Churn, (), moments, explanation))
}
