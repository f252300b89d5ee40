//! Launches whose instance no claim ever named.

use plumbline_history::*;

use super::{Case, Life, Seen};
use crate::time::*;

pub struct Orphan<'a> {
    pub life: &'a Life<'a>,
    pub launch: Seen<'a, CloudCall>,
    /// The claims that it can have been launched for. Each has since got another instance or gone.
    pub owners: Vec<&'a Life<'a>>,
}

/// Leaves out launches whose answer was lost, and those that a waiting claim may yet name.
pub fn orphans<'a>(case: &'a Case<'a>) -> impl Iterator<Item = Orphan<'a>> {
    let unclaimed = case.lives.iter().filter(|life| life.cycle.claim.is_none());
    unclaimed.filter_map(move |life| {
        let launch =
            life.call("CreateFleet").filter(|call| call.outcome == CallOutcome::Answered)?;
        // Claims that still wait come first and end the search, which keeps a mass launch linear.
        let mut owners = Vec::new();
        for &(span, owner) in
            case.launches().iter().take_while(|(span, _)| span.to >= launch.sent.minus(SKEW))
        {
            if span.from <= launch.sent.plus(SKEW) {
                let owner = &case.lives[owner];
                owner.bound().map(|claim| claim.moment()).or(owner.claim.gone)?;
                owners.push(owner);
            }
        }
        Some(Orphan { life, launch, owners })
    })
}
