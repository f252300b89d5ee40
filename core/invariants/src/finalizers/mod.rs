//! Letting go of a claim, its Node and its instance.

pub mod deletion_completes;
pub mod deletion_finishes;
pub mod deletion_has_cause;
pub mod finalizer_before_launch;
pub mod instance_ends_before_claim;
pub mod nothing_leaks;
pub mod released_in_order;

use crate::prelude::*;

const TOPIC: &str = "finalizers";

/// The state in which the instance of `life` was seen after `gone`, and when that was looked for.
fn outlives<'h>(case: &Case, life: &Life<'h>, gone: Moment) -> Option<(Span, Seen<'h, Instance>)> {
    let window = Span::new(gone.at, gone.at.plus(case.cloud_lag()));
    let state = if case.covers(&[Source::Instances]) {
        life.instance.at(window.to).or(life.instance.first())?
    } else {
        life.instance.last().filter(|it| it.at > window.to && !it.state.is_terminating())?
    };
    (state.state != InstanceState::Terminated).then_some((window, state))
}

fn stripped_claim(case: &Case, life: &Life) -> bool {
    life.claim.states.windows(2).any(|pair| lost_before_deletion(&pair[0].meta, &pair[1].meta))
        || life.claim.gone.is_some_and(|gone| !released(case, life, "nodeclaims", gone))
        || deleted_past_finalizer(life.claim, |claim| &claim.meta)
}

fn stripped_node(case: &Case, life: &Life) -> bool {
    life.node.states.windows(2).any(|pair| lost_before_deletion(&pair[0].meta, &pair[1].meta))
        || life.node.gone.is_some_and(|gone| !released(case, life, "nodes", gone))
        || deleted_past_finalizer(life.node, |node| &node.meta)
}

/// The API server removes an object outright if the finalizer lands while it handles the delete.
fn deleted_past_finalizer<T>(track: &Track<T>, meta: fn(&T) -> &Meta) -> bool {
    let is_held = |last: &Meta| last.has_termination_finalizer() && last.deleting.is_none();
    let is_new = |gone: Moment| track.first().is_some_and(|first| gone.at < first.at.plus(SKEW));
    track.gone.is_some_and(is_new) && track.last().is_some_and(|last| is_held(meta(&last)))
}

fn lost_before_deletion(earlier: &Meta, later: &Meta) -> bool {
    earlier.has_termination_finalizer()
        && !later.has_termination_finalizer()
        && later.deleting.is_none()
}

/// Whether it may have been the controller that let the object go.
fn released(case: &Case, life: &Life, resource: &str, gone: Moment) -> bool {
    !case.covers(&[Source::ApiWrites])
        || life.writes_to(resource).any(|write| Span::around(gone.at).contains(write.sent))
}
