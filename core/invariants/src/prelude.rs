//! What the file of an invariant starts from.

pub use jiff::{SignedDuration, Timestamp};
pub use plumbline_history::*;

pub(crate) use crate::{
    Invariant,
    InvariantKind::{Outcome, Promise},
    case::*,
    check::{Check, Tally},
    describe::{aside, one_line},
    disruption::budgets,
    known_bugs::*,
    notes::*,
    time::*,
    timers::*,
};
