//! Names what is wrong in a history, and what to do next.
//!
//! An invariant asks whether Karpenter kept its word. A [`Trouble`] is what its user came with: a
//! crash, a denied call, pods that stay pending. `symptom` gathers what the log, the events and
//! the conditions complain of, each file in `kinds` reads one kind out of that, and `recovery`
//! tells whether it is over. Nothing here does I/O or reads a clock.

mod fold;
mod kinds;
mod recovery;
mod symptom;
mod text;
mod trouble;

use std::cmp::Reverse;

use plumbline_history::History;
use plumbline_invariants::analysis::IndexedHistory;
pub use trouble::{Trouble, TroubleKind};

/// The troubles of a history, finished or not, the worst first.
pub fn troubles(history: &History) -> Vec<Trouble> {
    troubles_of_indexed(&IndexedHistory::of(history))
}

/// As [`troubles`], for a history that has been analysed already.
#[doc(hidden)]
pub fn troubles_of_indexed(history: &IndexedHistory) -> Vec<Trouble> {
    let symptoms = symptom::all(history);
    let recovery = recovery::Recovery::of(history);
    let mut troubles = kinds::all(&fold::Context { history, symptoms: &symptoms, recovery });
    troubles.sort_by_key(|it| (!it.needs_attention(), it.kind, Reverse(it.count), it.first));
    troubles
}
