//! What the file of an invariant starts from.

pub use jiff::{SignedDuration, Timestamp};
pub use plumbline_history::*;

pub(crate) use crate::{
    Invariant,
    InvariantKind::{Outcome, Promise},
    analysis::*,
    catalog::{core_source, karpenter_docs},
    describe::{figure, in_parens, one_line},
    disruption::budgets,
    findings::*,
    known_bugs::*,
    time::*,
    timers::*,
};
