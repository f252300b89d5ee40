use std::collections::HashMap;

use jiff::Timestamp;
use plumbline_history::{
    Change, Event, History, InstanceState, Lifecycle, Lifecycles, Milestone, Moment, Node, Source,
    keys,
};

use crate::timings::{Availability, Downtimes, is_exact};

/// A claim, its Node and its instance.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Life {
    pub lanes: Vec<Lane>,
    /// In time order.
    pub milestones: Vec<(Moment, String)>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Lane {
    pub kind: LaneKind,
    pub name: String,
    pub segments: Vec<Segment>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LaneKind {
    Claim,
    Node,
    Instance,
    Workload,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Segment {
    pub from: Timestamp,
    pub to: Timestamp,
    pub state: String,
    pub tone: Tone,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tone {
    Waiting,
    Starting,
    Up,
    Marked,
    Leaving,
    Down,
}

/// Absent once the object is gone.
type State<Words = &'static str> = Option<(Words, Tone)>;
type Turn<Words = &'static str> = (Timestamp, State<Words>);

const CLAIM_STATES: [(Milestone, State); 7] = [
    (Milestone::Created, Some(("launching", Tone::Waiting))),
    (Milestone::Launched, Some(("launched", Tone::Starting))),
    (Milestone::Registered, Some(("registered", Tone::Starting))),
    (Milestone::Initialized, Some(("initialized", Tone::Up))),
    (Milestone::Drifted, Some(("drifted", Tone::Marked))),
    (Milestone::Deleting, Some(("deleting", Tone::Leaving))),
    (Milestone::ClaimGone, None),
];

/// For a Node that is known only from the log or from dumps.
const NODE_STATES: [(Milestone, State); 4] = [
    (Milestone::Registered, Some(("registered", Tone::Starting))),
    (Milestone::Initialized, Some(("initialized", Tone::Up))),
    (Milestone::Draining, Some(("draining", Tone::Leaving))),
    (Milestone::NodeGone, None),
];

impl LaneKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Claim => "claim",
            Self::Node => "node",
            Self::Instance => "instance",
            Self::Workload => "workload",
        }
    }
}

impl Life {
    pub fn is_named(&self, name: &str) -> bool {
        self.lanes.iter().any(|lane| lane.name == name)
    }
}

impl Lane {
    fn new(kind: LaneKind, name: &str, turns: &[Turn<impl ToString>], end: Timestamp) -> Self {
        let ends = turns.iter().skip(1).map(|(at, _)| *at).chain([end]);
        let segments = turns.iter().zip(ends).filter_map(|((from, state), to)| {
            let (state, tone) = state.as_ref()?;
            Some(Segment { from: *from, to: to.max(*from), state: state.to_string(), tone: *tone })
        });
        Self { kind, name: name.into(), segments: segments.collect() }
    }
}

pub(super) fn of_lives(history: &History, lives: &Lifecycles, end: Timestamp) -> Vec<Life> {
    let watched = Watched::of(history);
    let lanes = |life: &Lifecycle| {
        let claim =
            life.claim.as_ref().map(|name| (LaneKind::Claim, name, turns(life, &CLAIM_STATES)));
        let node = life.node.as_ref().map(|name| (LaneKind::Node, name, watched.node(name, life)));
        let instance =
            life.instance.as_ref().map(|id| (LaneKind::Instance, &id.0, watched.instance(&id.0)));
        let present = [claim, node, instance].into_iter().flatten();
        present.map(|(kind, name, turns)| Lane::new(kind, name, &turns, end)).collect()
    };
    lives
        .iter()
        .map(|life| Life { lanes: lanes(life), milestones: milestones(history, life) })
        .collect()
}

pub(super) fn of_workloads(downtimes: &Downtimes, end: Timestamp) -> Vec<Lane> {
    let mut lanes = Vec::new();
    for (name, stretches) in downtimes.stretches() {
        let turns = stretches.iter().map(|stretch| {
            let ready = format!("{} of {} ready", stretch.serving, stretch.desired);
            let state = match stretch.availability {
                Availability::Starting => Some(("starting".into(), Tone::Waiting)),
                Availability::Full => Some((ready, Tone::Up)),
                Availability::Degraded => Some((ready, Tone::Marked)),
                Availability::Down => Some((ready, Tone::Down)),
                Availability::Deleted => None,
            };
            (stretch.from, state)
        });
        lanes.push(Lane::new(LaneKind::Workload, name, &turns.collect::<Vec<_>>(), end));
    }
    lanes
}

/// A claim that initializes while it is being deleted is still being deleted, so a state that
/// comes later in `states` ends all before it.
fn turns(life: &Lifecycle, states: &[(Milestone, State)]) -> Vec<Turn> {
    let mut turns: Vec<Turn> = Vec::new();
    for (milestone, state) in states {
        if let Some(Moment { at, .. }) = life.reached(*milestone) {
            turns.retain(|(earlier, _)| *earlier <= at);
            turns.push((at, *state));
        }
    }
    turns
}

#[derive(Default)]
struct Watched<'a> {
    /// By name and instance, since a name can be reused.
    nodes: HashMap<(&'a str, Option<String>), Vec<Turn>>,
    instances: HashMap<&'a str, Vec<Turn>>,
}

impl<'a> Watched<'a> {
    fn of(history: &'a History) -> Self {
        let mut watched = Self::default();
        let nodes_watched = history.header.coverage.contains(&Source::Nodes);
        for record in &history.records {
            let (turns, state) = match &record.event {
                Event::Node(change) if nodes_watched => {
                    let node = change.object();
                    let key = (&*node.meta.name, node.instance().map(|id| id.0));
                    let turns = watched.nodes.entry(key).or_default();
                    let state = node_state(change, turns);
                    (turns, state)
                }
                Event::Instance(instance) => {
                    let turns = watched.instances.entry(&instance.id.0).or_default();
                    (turns, instance_state(instance.state))
                }
                _ => continue,
            };
            if turns.last().is_none_or(|(_, last)| *last != state) {
                turns.push((record.at, state));
            }
        }
        watched
    }

    fn node(&self, name: &str, life: &Lifecycle) -> Vec<Turn> {
        let key = (name, life.instance.as_ref().map(ToString::to_string));
        self.nodes.get(&key).cloned().unwrap_or_else(|| turns(life, &NODE_STATES))
    }

    fn instance(&self, id: &str) -> Vec<Turn> {
        self.instances.get(id).cloned().unwrap_or_default()
    }
}

fn node_state(change: &Change<Node>, earlier: &[Turn]) -> State {
    let node = change.object();
    let was_ready = || earlier.iter().any(|(_, state)| matches!(state, Some((_, Tone::Up))));
    (!change.is_gone()).then(|| match node.is_ready() {
        _ if node.meta.deleting.is_some() => ("draining", Tone::Leaving),
        false if was_ready() => ("NotReady", Tone::Down),
        false => ("NotReady", Tone::Starting),
        true if node.has_taint(keys::DISRUPTED_TAINT) => ("tainted", Tone::Marked),
        true => ("Ready", Tone::Up),
    })
}

fn instance_state(state: InstanceState) -> State {
    let tone = match state {
        InstanceState::Pending => Tone::Waiting,
        InstanceState::Running => Tone::Up,
        InstanceState::Stopping | InstanceState::ShuttingDown => Tone::Leaving,
        InstanceState::Stopped => Tone::Down,
        InstanceState::Terminated => return None,
    };
    Some((state.name(), tone))
}

fn milestones(history: &History, life: &Lifecycle) -> Vec<(Moment, String)> {
    use Milestone::*;
    let node = life.node.as_ref().map(|name| format!("node {name}"));
    let instance = life.instance.as_ref().map(|id| format!("instance {id}"));
    let claim = life.claim.as_ref().map(|name| format!("claim {name}")).or(node.clone());
    let told = [
        (Created, &claim, "created"),
        (Launched, &claim, "launched"),
        (Registered, &claim, "registered"),
        (NodeReady, &node, "Ready"),
        (Initialized, &claim, "initialized"),
        (Drifted, &claim, "drifted"),
        (Deleting, &claim, "being deleted"),
        (Draining, &node, "draining"),
        (InstanceTerminated, &instance, "terminated"),
        (NodeGone, &node, "gone"),
        (ClaimGone, &claim, "gone"),
    ];
    let mut milestones: Vec<_> = (told.into_iter())
        .filter_map(|(milestone, object, what)| {
            let moment = life.reached(milestone)?;
            let doubt = if is_exact(history, milestone, moment) { "" } else { " by then" };
            Some((moment, format!("{} {what}{doubt}", object.as_ref()?)))
        })
        .collect();
    milestones.sort_by_key(|(moment, _)| moment.at);
    milestones
}
