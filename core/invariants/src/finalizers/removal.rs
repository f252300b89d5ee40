//! Who removed a finalizer, and when.

use crate::prelude::*;

const BY_ANOTHER: &str = "Someone else removed the finalizer.";
const CROSSED: &str = "A delete crossed the addition of the finalizer.";

/// An object that was not deleting lost its finalizer.
pub struct Loss<'h> {
    pub state: Moment,
    /// The controller's write, if that did it.
    pub write: Option<Seen<'h, ApiWrite>>,
}

/// A claim or a Node, with the controller's successful writes to it.
struct Object<'a, 'h, T> {
    states: &'a ObjectHistory<'h, T>,
    meta: fn(&T) -> &Meta,
    /// Absent where they are not recorded.
    writes: Option<Vec<Seen<'h, ApiWrite>>>,
    /// The scenario's steps, any of which may edit the object.
    script: &'a [Seen<'a, Script>],
}

fn claim<'a, 'h>(
    history: &'a IndexedHistory,
    timeline: &'a NodeTimeline<'h>,
) -> Object<'a, 'h, Claim> {
    let writes = writes(history, timeline, "nodeclaims");
    Object { states: &timeline.claim, meta: |it| &it.meta, writes, script: &history.all.script }
}

fn node<'a, 'h>(
    history: &'a IndexedHistory,
    timeline: &'a NodeTimeline<'h>,
) -> Object<'a, 'h, Node> {
    Object {
        states: &timeline.node,
        meta: |it| &it.meta,
        writes: writes(history, timeline, "nodes"),
        script: &history.all.script,
    }
}

fn writes<'h>(
    history: &IndexedHistory,
    timeline: &NodeTimeline<'h>,
    resource: &str,
) -> Option<Vec<Seen<'h, ApiWrite>>> {
    history.covers(&[Source::ApiWrites]).then(|| timeline.writes_to(resource).collect())
}

pub fn claim_loss<'h>(history: &IndexedHistory, timeline: &NodeTimeline<'h>) -> Option<Loss<'h>> {
    claim(history, timeline).loss()
}

/// Why the controller is not to blame for when the claim went, if it is not.
pub fn claim_excuse(history: &IndexedHistory, timeline: &NodeTimeline) -> Option<&'static str> {
    claim(history, timeline).excuse()
}

pub fn node_excuse(history: &IndexedHistory, timeline: &NodeTimeline) -> Option<&'static str> {
    node(history, timeline).excuse()
}

/// When the controller let the claim go, or else when it was seen to be gone.
pub fn claim_release(history: &IndexedHistory, timeline: &NodeTimeline) -> Option<Moment> {
    claim(history, timeline).release().map(sent).or(timeline.reached(Milestone::ClaimGone))
}

pub fn node_release(history: &IndexedHistory, timeline: &NodeTimeline) -> Option<Moment> {
    node(history, timeline).release().map(sent).or(timeline.node.gone)
}

impl<'h, T> Object<'_, 'h, T> {
    fn is_held(&self, state: &T) -> bool {
        (self.meta)(state).has_termination_finalizer()
    }

    fn loss(&self) -> Option<Loss<'h>> {
        let states = &self.states.states;
        let (before, lost) =
            states.windows(2).map(|pair| (pair[0], pair[1])).find(|(before, it)| {
                self.is_held(before) && !self.is_held(it) && (self.meta)(it).deleting.is_none()
            })?;
        let patches =
            self.writes.iter().flatten().filter(|it| matches!(it.verb, Verb::Patch | Verb::Update));
        let mut since = patches.filter(|it| it.sent >= before.at);
        let write = since.next().filter(|it| it.sent <= lost.at && lost.at <= it.at.plus(SKEW));
        let script_acts = |write: &ApiWrite| {
            self.script.iter().any(|step| write.sent < step.at && step.record < lost.record)
        };
        let write = write.filter(|write| !script_acts(write));
        // The controller puts back what another has removed, and can be quicker than the watch.
        let is_back = states.iter().any(|it| it.record > lost.record && self.is_held(it));
        let write = write.filter(|_| !is_back || since.next().is_some());
        Some(Loss { state: lost.moment(), write: write.copied() })
    }

    /// The controller's last write, if the object had its finalizer until it went right after it.
    fn release(&self) -> Option<Seen<'h, ApiWrite>> {
        let gone = self.states.gone.filter(|_| self.loss().is_none())?;
        let last = self.writes.as_ref()?.iter().rfind(|it| it.sent <= gone.at)?;
        (gone.at <= last.at.plus(SKEW)).then_some(*last)
    }

    fn excuse(&self) -> Option<&'static str> {
        if let Some(loss) = self.loss() {
            return loss.write.is_none().then_some(BY_ANOTHER);
        }
        let (first, last, gone) = (self.states.first()?, self.states.last()?, self.states.gone?);
        // The API server removes an object outright if the finalizer lands while it handles the delete.
        if self.is_held(&last)
            && (self.meta)(&last).deleting.is_none()
            && gone.at < first.at.plus(SKEW)
        {
            return Some(CROSSED);
        }
        (self.writes.is_some() && self.release().is_none()).then_some(BY_ANOTHER)
    }
}
