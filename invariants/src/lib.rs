//! Karpenter's lifecycle promises as pure folds over a history.

mod finding;

pub use finding::*;
