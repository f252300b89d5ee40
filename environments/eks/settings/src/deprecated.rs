//! Earlier names of public items.

#[deprecated(note = "renamed to `Intervals`")]
pub type Pace = crate::Intervals;
