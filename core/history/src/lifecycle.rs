//! Joins a claim, its Node and its instance into one lifecycle, from whichever sources a history has.

use foldhash::HashMap;
use jiff::Timestamp;

use crate::*;

/// When something was first seen, and the index of the record that shows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment {
    pub at: Timestamp,
    pub record: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Milestone {
    Created,
    /// The claim has an instance.
    Launched,
    InstanceRunning,
    NodeAppeared,
    Registered,
    NodeReady,
    Initialized,
    Drifted,
    /// The claim's or the Node's deletion began.
    Deleting,
    /// The deleting Node has its taint, or the log says that its termination began.
    Draining,
    InstanceTerminating,
    InstanceTerminated,
    NodeGone,
    ClaimGone,
}

const MILESTONES: usize = Milestone::ClaimGone as usize + 1;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Lifecycle {
    pub claim: Option<String>,
    pub node: Option<String>,
    pub instance: Option<InstanceId>,
    reached: [Option<Moment>; MILESTONES],
}

impl Lifecycle {
    pub fn reached(&self, milestone: Milestone) -> Option<Moment> {
        self.reached[milestone as usize]
    }

    /// The claim's, the Node's and the instance's, as far as they are known.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let instance = self.instance.as_ref().map(|id| id.0.as_str());
        [self.claim.as_deref(), self.node.as_deref(), instance].into_iter().flatten()
    }

    fn reach(&mut self, milestone: Milestone, moment: Moment) {
        let slot = &mut self.reached[milestone as usize];
        *slot = Some(slot.map_or(moment, |earlier| earlier.min(moment)));
    }

    fn merge(&mut self, other: Self) {
        self.claim = self.claim.take().or(other.claim);
        self.node = self.node.take().or(other.node);
        self.instance = self.instance.take().or(other.instance);
        for (mine, theirs) in self.reached.iter_mut().zip(other.reached) {
            *mine = mine.iter().copied().chain(theirs).min();
        }
    }

    /// Whether these names could belong to this lifecycle. Node names are reused with their addresses,
    /// and a faulty controller can give one instance to two claims.
    fn matches(&self, claim: Option<&str>, instance: Option<&InstanceId>) -> bool {
        match (self.claim.as_deref(), claim) {
            (Some(mine), Some(theirs)) => mine == theirs,
            _ => self.instance.as_ref().zip(instance).is_none_or(|(mine, theirs)| mine == theirs),
        }
    }
}

/// Every lifecycle in a history, in the order of their first mention.
#[derive(Clone, Debug, Default)]
pub struct Lifecycles {
    /// A slot is emptied when two lifecycles turn out to be one.
    lifecycles: Vec<Option<Lifecycle>>,
    by_claim: HashMap<String, usize>,
    by_node: HashMap<String, usize>,
    by_instance: HashMap<InstanceId, usize>,
    claims_watched: bool,
    nodes_watched: bool,
    instances_watched: bool,
}

impl Lifecycles {
    pub fn new(header: &Header) -> Self {
        Self {
            claims_watched: header.coverage.contains(&Source::Claims),
            nodes_watched: header.coverage.contains(&Source::Nodes),
            instances_watched: header.coverage.contains(&Source::Instances),
            ..Self::default()
        }
    }

    pub fn of(history: &History) -> Self {
        let mut lifecycles = Self::new(&history.header);
        history
            .records
            .iter()
            .enumerate()
            .for_each(|(index, record)| lifecycles.apply(index, record));
        lifecycles
    }

    pub fn iter(&self) -> impl Iterator<Item = &Lifecycle> {
        self.lifecycles.iter().flatten()
    }

    pub fn of_claim(&self, name: &str) -> Option<&Lifecycle> {
        self.lifecycles[*self.by_claim.get(name)?].as_ref()
    }

    pub fn of_node(&self, name: &str) -> Option<&Lifecycle> {
        self.lifecycles[*self.by_node.get(name)?].as_ref()
    }

    pub fn of_instance(&self, id: &InstanceId) -> Option<&Lifecycle> {
        self.lifecycles[*self.by_instance.get(id)?].as_ref()
    }

    pub fn apply(&mut self, index: usize, record: &Record) {
        let now = Moment { at: record.at, record: index };
        match &record.event {
            Event::Claim(change) => self.apply_claim(change, now),
            Event::Node(change) => self.apply_node(change, now),
            Event::Instance(instance) => self.apply_instance(instance, now),
            // A line comes before the write that it announces, so the watch has the last word.
            Event::Log(line) if !self.claims_watched => self.apply_log(line, now),
            _ => {}
        }
    }

    fn apply_claim(&mut self, change: &Change<Claim>, now: Moment) {
        let claim = change.object();
        let when = timing(self.claims_watched, now);
        let lifecycle = self.join(Some(&claim.meta.name), claim.node.as_deref(), claim.instance());
        lifecycle.reach(Milestone::Created, when(claim.meta.created));
        for (kind, milestone) in [
            (Conditions::LAUNCHED, Milestone::Launched),
            (Conditions::REGISTERED, Milestone::Registered),
            (Conditions::INITIALIZED, Milestone::Initialized),
            (Conditions::DRIFTED, Milestone::Drifted),
        ] {
            if let Some(condition) = claim.conditions.get(kind).filter(|c| c.status == Status::True)
            {
                lifecycle.reach(milestone, when(condition.since));
            }
        }
        if claim.meta.deleting.is_some() || change.is_gone() {
            lifecycle.reach(Milestone::Deleting, when(claim.meta.deleting));
        }
        if change.is_gone() {
            lifecycle.reach(Milestone::ClaimGone, now);
        }
    }

    fn apply_node(&mut self, change: &Change<Node>, now: Moment) {
        let node = change.object();
        let when = timing(self.nodes_watched, now);
        let lifecycle = self.join(None, Some(&node.meta.name), node.instance());
        lifecycle.reach(Milestone::NodeAppeared, when(node.meta.created));
        if node.is_ready() {
            let since = node.conditions.get(Conditions::READY).and_then(|ready| ready.since);
            lifecycle.reach(Milestone::NodeReady, when(since));
        }
        if node.meta.deleting.is_some() {
            lifecycle.reach(Milestone::Deleting, when(node.meta.deleting));
            if node.has_taint(keys::DISRUPTED_TAINT) {
                lifecycle.reach(Milestone::Draining, when(node.meta.deleting));
            }
        }
        if change.is_gone() {
            lifecycle.reach(Milestone::NodeGone, now);
        }
    }

    fn apply_instance(&mut self, instance: &Instance, now: Moment) {
        let when = timing(self.instances_watched, now);
        let lifecycle = self.join(None, None, Some(instance.id.clone()));
        if instance.state == InstanceState::Running {
            lifecycle.reach(Milestone::InstanceRunning, when(instance.launched));
        }
        if instance.state.is_terminating() {
            lifecycle.reach(Milestone::InstanceTerminating, now);
        }
        if instance.state == InstanceState::Terminated {
            lifecycle.reach(Milestone::InstanceTerminated, now);
        }
    }

    fn apply_log(&mut self, line: &LogLine, now: Moment) {
        let Some(fact) = &line.fact else { return };
        if let Fact::Decided(command) = fact {
            for candidate in &command.candidates {
                self.join(candidate.claim.as_deref(), Some(&candidate.node), None);
            }
        }
        if line.claim.is_none() && line.node.is_none() {
            return;
        }
        let milestones: &[Milestone] = match fact {
            Fact::Created { .. } => &[Milestone::Created],
            Fact::Launched { .. } => &[Milestone::Launched],
            Fact::Registered => &[Milestone::Registered],
            Fact::Initialized => &[Milestone::Initialized],
            Fact::Drifted => &[Milestone::Drifted],
            Fact::TimedOut | Fact::Expired | Fact::Interrupted(_) | Fact::Unhealthy => {
                &[Milestone::Deleting]
            }
            Fact::ClaimCollected | Fact::FinalizerRejected => &[Milestone::Deleting],
            Fact::TerminationStarted => &[Milestone::Deleting, Milestone::Draining],
            Fact::NodeReleased => &[Milestone::NodeGone],
            Fact::ClaimReleased { .. } => &[Milestone::ClaimGone],
            _ => &[],
        };
        let instance = line.provider_id.as_deref().and_then(InstanceId::from_provider_id);
        let lifecycle = self.join(line.claim.as_deref(), line.node.as_deref(), instance);
        milestones.iter().for_each(|&milestone| lifecycle.reach(milestone, now));
    }

    /// The one lifecycle that has these names, made by merging those that had only some of them.
    fn join(
        &mut self,
        claim: Option<&str>,
        node: Option<&str>,
        instance: Option<InstanceId>,
    ) -> &mut Lifecycle {
        let known = [
            claim.and_then(|name| self.by_claim.get(name)),
            instance.as_ref().and_then(|id| self.by_instance.get(id)),
            node.and_then(|name| self.by_node.get(name)),
        ];
        // Most records bring no new name.
        let names = [claim.is_some(), instance.is_some(), node.is_some()];
        if let Some(&slot) = known.into_iter().flatten().next()
            && known.map(|it| it == Some(&slot)) == names
            && self.lifecycles[slot]
                .as_ref()
                .is_some_and(|lifecycle| lifecycle.matches(claim, instance.as_ref()))
        {
            return self.lifecycles[slot].get_or_insert_default();
        }
        let mut merged = Lifecycle::default();
        let mut target = None;
        for slot in known.into_iter().flatten().copied() {
            let fits = |lifecycle: &mut Lifecycle| {
                lifecycle.matches(claim.or(merged.claim.as_deref()), instance.as_ref())
            };
            if let Some(lifecycle) = self.lifecycles[slot].take_if(fits) {
                merged.merge(lifecycle);
                target = Some(target.map_or(slot, |earlier: usize| earlier.min(slot)));
            }
        }
        let target = target.unwrap_or_else(|| {
            self.lifecycles.push(None);
            self.lifecycles.len() - 1
        });
        merged.claim = merged.claim.or_else(|| claim.map(str::to_owned));
        merged.node = merged.node.or_else(|| node.map(str::to_owned));
        merged.instance = merged.instance.or(instance);
        set_index(&mut self.by_claim, merged.claim.as_ref(), target);
        set_index(&mut self.by_node, merged.node.as_ref(), target);
        set_index(&mut self.by_instance, merged.instance.as_ref(), target);
        self.lifecycles[target].insert(merged)
    }
}

fn set_index<K: Clone + Eq + std::hash::Hash>(
    index: &mut HashMap<K, usize>,
    key: Option<&K>,
    to: usize,
) {
    if let Some(key) = key.filter(|key| index.get(key) != Some(&to)) {
        index.insert(key.clone(), to);
    }
}

/// A watch times a change to the millisecond. A dump has only the timestamps inside the object.
fn timing(watched: bool, now: Moment) -> impl Fn(Option<Timestamp>) -> Moment {
    move |stated| match stated {
        Some(at) if !watched => Moment { at, ..now },
        _ => now,
    }
}
