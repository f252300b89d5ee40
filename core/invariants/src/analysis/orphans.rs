//! Launches whose instance no claim ever named.

use plumbline_history::*;

use super::{IndexedHistory, NodeTimeline, Seen};
use crate::time::*;

pub struct Orphan<'a> {
    pub timeline: &'a NodeTimeline<'a>,
    pub launch: Seen<'a, CloudCall>,
    /// The claims that it can have been launched for. Each has since got another instance or gone.
    pub owners: Vec<&'a NodeTimeline<'a>>,
}

/// Leaves out launches whose answer was lost, and those that a waiting claim may yet name.
pub fn orphans<'a>(history: &'a IndexedHistory<'a>) -> impl Iterator<Item = Orphan<'a>> {
    let unclaimed = history.timelines.iter().filter(|timeline| timeline.lifecycle.claim.is_none());
    unclaimed.filter_map(move |timeline| {
        let launch =
            timeline.call("CreateFleet").filter(|call| call.outcome == CallOutcome::Answered)?;
        // Claims that still wait come first and end the search, which keeps a mass launch linear.
        let mut owners = Vec::new();
        for &(span, owner) in
            history.launches.iter().take_while(|(span, _)| span.to >= launch.sent.minus(SKEW))
        {
            if span.from <= launch.sent.plus(SKEW) {
                let owner = &history.timelines[owner];
                owner.launched().map(|claim| claim.moment()).or(owner.claim.gone)?;
                owners.push(owner);
            }
        }
        Some(Orphan { timeline, launch, owners })
    })
}
