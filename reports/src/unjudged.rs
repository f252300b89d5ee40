//! Until the invariants are in place, every history is an error and never a pass.

use plumbline_history::{History, Record};
use plumbline_invariants::{Invariant, Judgement, Verdict};

pub(crate) fn judge(_: &History) -> Judgement {
    let reason = Some("this build has no invariants to judge by".into());
    Judgement { verdict: Verdict::Error, reason, findings: Vec::new() }
}

pub(crate) fn describe(record: &Record) -> String {
    format!("{:?}", record.event)
}

pub(crate) fn all() -> &'static [Invariant] {
    &[]
}
