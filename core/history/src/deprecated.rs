//! Earlier names of renamed items.

#[deprecated(note = "renamed to `FaultEffect`")]
pub type Disturbance = crate::FaultEffect;

#[deprecated(note = "renamed to `Interner`")]
pub type Sharing = crate::Interner;
