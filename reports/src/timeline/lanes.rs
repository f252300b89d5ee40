use jiff::Timestamp;
use plumbline_history::{
    Conditions, InstanceState, Lifecycle, Milestone, Moment, Node, Source, keys,
};
use plumbline_invariants::analysis::{Availability, Disruption, IndexedHistory, NodeTimeline};

use crate::Removal;

/// A claim, its Node and its instance.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct NodeLanes {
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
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
    pub class: StateClass,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum StateClass {
    Waiting,
    Starting,
    Up,
    Marked,
    Leaving,
    Down,
}

/// Absent once the object is gone.
type State<Words = &'static str> = Option<(Words, StateClass)>;
type Transition<Words = &'static str> = (Timestamp, State<Words>);

const CLAIM_STATES: [(Milestone, State); 7] = [
    (Milestone::Created, Some(("launching", StateClass::Waiting))),
    (Milestone::Launched, Some(("launched", StateClass::Starting))),
    (Milestone::Registered, Some(("registered", StateClass::Starting))),
    (Milestone::Initialized, Some(("initialized", StateClass::Up))),
    (Milestone::Drifted, Some(("drifted", StateClass::Marked))),
    (Milestone::Deleting, Some(("deleting", StateClass::Leaving))),
    (Milestone::ClaimGone, None),
];

/// For a Node that is known only from the log or from dumps.
const NODE_STATES: [(Milestone, State); 4] = [
    (Milestone::Registered, Some(("registered", StateClass::Starting))),
    (Milestone::Initialized, Some(("initialized", StateClass::Up))),
    (Milestone::Draining, Some(("draining", StateClass::Leaving))),
    (Milestone::NodeGone, None),
];

impl LaneKind {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

impl NodeLanes {
    pub fn is_named(&self, name: &str) -> bool {
        self.lanes.iter().any(|lane| lane.name == name)
    }
}

impl Lane {
    fn new(
        kind: LaneKind,
        name: &str,
        transitions: &[Transition<impl ToString>],
        end: Timestamp,
    ) -> Self {
        let ends = transitions.iter().skip(1).map(|(at, _)| *at).chain([end]);
        let segments = transitions.iter().zip(ends).filter_map(|((from, state), to)| {
            let (state, class) = state.as_ref()?;
            Some(Segment {
                from: *from,
                to: to.max(*from),
                state: state.to_string(),
                class: *class,
            })
        });
        Self { kind, name: name.into(), segments: segments.collect() }
    }
}

pub(super) fn of_node(history: &IndexedHistory, timeline: &NodeTimeline) -> NodeLanes {
    let lifecycle = &timeline.lifecycle;
    let lane = |kind, name: &str, transitions: Vec<Transition>| {
        Lane::new(kind, name, &transitions, history.end)
    };
    let lanes = [
        lifecycle
            .claim
            .as_ref()
            .map(|name| lane(LaneKind::Claim, name, transitions(lifecycle, &CLAIM_STATES))),
        lifecycle
            .node
            .as_ref()
            .map(|name| lane(LaneKind::Node, name, node_transitions(history, timeline))),
        lifecycle
            .instance
            .as_ref()
            .map(|id| lane(LaneKind::Instance, &id.0, instance_transitions(timeline))),
    ];
    NodeLanes {
        lanes: lanes.into_iter().flatten().collect(),
        milestones: milestones(history, timeline),
    }
}

pub(super) fn of_workloads(history: &IndexedHistory) -> Vec<Lane> {
    let mut lanes = Vec::new();
    for (name, periods) in history.availability() {
        let transitions = periods.iter().map(|period| {
            let ready = format!("{} of {} ready", period.serving, period.desired);
            let state = match period.availability {
                Availability::Starting => Some(("starting".into(), StateClass::Waiting)),
                Availability::Full => Some((ready, StateClass::Up)),
                Availability::Degraded => Some((ready, StateClass::Marked)),
                Availability::Down => Some((ready, StateClass::Down)),
                Availability::Deleted => None,
            };
            (period.from, state)
        });
        lanes.push(Lane::new(
            LaneKind::Workload,
            name,
            &transitions.collect::<Vec<_>>(),
            history.end,
        ));
    }
    lanes
}

/// A claim that initializes while it is being deleted is still being deleted, so a state that
/// comes later in `states` ends all before it.
fn transitions(lifecycle: &Lifecycle, states: &[(Milestone, State)]) -> Vec<Transition> {
    let mut transitions: Vec<Transition> = Vec::new();
    for (milestone, state) in states {
        if let Some(Moment { at, .. }) = lifecycle.reached(*milestone) {
            transitions.retain(|(earlier, _)| *earlier <= at);
            transitions.push((at, *state));
        }
    }
    transitions
}

fn node_transitions(history: &IndexedHistory, timeline: &NodeTimeline) -> Vec<Transition> {
    if !history.covers(&[Source::Nodes]) || timeline.node.states.is_empty() {
        return transitions(&timeline.lifecycle, &NODE_STATES);
    }
    let mut all: Vec<Transition> = Vec::new();
    for node in &timeline.node.states {
        let state = (timeline.node.gone != Some(node.moment())).then(|| node_state(node, &all));
        all.push((node.at, state));
    }
    all.dedup_by_key(|(_, state)| *state);
    all
}

fn instance_transitions(timeline: &NodeTimeline) -> Vec<Transition> {
    let states = timeline.instance.states.iter();
    let mut all: Vec<_> = states.map(|it| (it.at, instance_state(it.state))).collect();
    all.dedup_by_key(|(_, state)| *state);
    all
}

fn node_state(node: &Node, earlier: &[Transition]) -> (&'static str, StateClass) {
    let was_ready = || earlier.iter().any(|(_, state)| matches!(state, Some((_, StateClass::Up))));
    match node.is_ready() {
        _ if node.meta.deleting.is_some() => ("draining", StateClass::Leaving),
        false if was_ready() => ("NotReady", StateClass::Down),
        false => ("NotReady", StateClass::Starting),
        true if node.has_taint(keys::DISRUPTED_TAINT) => ("tainted", StateClass::Marked),
        true => ("Ready", StateClass::Up),
    }
}

fn instance_state(state: InstanceState) -> State {
    let class = match state {
        InstanceState::Pending => StateClass::Waiting,
        InstanceState::Running => StateClass::Up,
        InstanceState::Stopping | InstanceState::ShuttingDown => StateClass::Leaving,
        InstanceState::Stopped => StateClass::Down,
        InstanceState::Terminated => return None,
    };
    Some((state.name(), class))
}

fn milestones(history: &IndexedHistory, timeline: &NodeTimeline) -> Vec<(Moment, String)> {
    use Milestone::*;
    let lifecycle = &timeline.lifecycle;
    let node = lifecycle.node.as_ref().map(|name| format!("node {name}"));
    let instance = lifecycle.instance.as_ref().map(|id| format!("instance {id}"));
    let claim = lifecycle.claim.as_ref().map(|name| format!("claim {name}")).or(node.clone());
    let labels = [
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
    let mut milestones: Vec<_> = (labels.into_iter())
        .filter_map(|(milestone, object, what)| {
            let moment = lifecycle.reached(milestone)?;
            let qualifier = if history.is_exact(milestone, moment) { "" } else { " by then" };
            Some((moment, format!("{} {what}{qualifier}", object.as_ref()?)))
        })
        .collect();
    if !history.is_live() {
        milestones.splice(..0, decisions(history, timeline));
        milestones.extend(shutdown(timeline));
    }
    milestones.sort_by_key(|(moment, _)| moment.at);
    milestones
}

/// In a log, a decision may be all that there is to show of a node.
fn decisions(history: &IndexedHistory, timeline: &NodeTimeline) -> Vec<(Moment, String)> {
    let decision = |command: &Disruption| {
        let fate = if command.required > 0 { "replacement" } else { "deletion" };
        let why = command.reason.map(|it| format!(" because {}", Removal::from(it)));
        let node = timeline.node_name();
        (command.start, format!("node {node} chosen for {fate}{}", why.unwrap_or_default()))
    };
    history.commands_of(timeline).map(decision).collect()
}

/// A dump tells in a condition what a live run sees in the cloud.
fn shutdown(timeline: &NodeTimeline) -> Option<(Moment, String)> {
    let claim =
        timeline.claim.find(|it| it.conditions.is_true(Conditions::INSTANCE_TERMINATING))?;
    let at = claim.conditions.get(Conditions::INSTANCE_TERMINATING)?.since?;
    Some((Moment { at, ..claim.moment() }, format!("instance of {} terminating", timeline.name())))
}
