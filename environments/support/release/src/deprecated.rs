//! Earlier names of public items.

#[deprecated(note = "renamed to `ReleaseCache`")]
pub type Shelf = crate::ReleaseCache;
