//! What a scenario expects. Nothing here stops it: the judges read these records afterwards.

use std::fmt::Debug;

use plumbline_history::Script;
use plumbline_invariants::Invariant;

use crate::{Node, Result, World};

impl World {
    /// The scenario proves nothing unless this invariant had something to judge.
    pub fn expect_exercised(&self, invariant: Invariant) -> Result {
        self.expect(Script::ExpectExercised { invariant: invariant.name.to_owned() });
        Ok(())
    }

    /// The scenario breaks this outcome on purpose, for this node.
    pub fn expect_failure(&self, outcome: Invariant, node: &Node) {
        let subjects = vec![node.claim_name().to_owned()];
        self.expect(Script::ExpectFailure { invariant: outcome.name.to_owned(), subjects });
    }

    pub fn check(&self, what: &str, met: bool, seen: impl Debug) {
        self.check_of(&[], what, met, seen);
    }

    pub fn check_eq<T: PartialEq + Debug>(&self, what: &str, seen: T, wanted: T) {
        self.check(what, seen == wanted, seen);
    }

    pub(crate) fn check_of(&self, subjects: &[&str], what: &str, met: bool, seen: impl Debug) {
        self.expect(Script::Check {
            what: what.to_owned(),
            met,
            subjects: subjects.iter().map(ToString::to_string).collect(),
            seen: format!("{seen:?}"),
        });
    }

    /// Leaves only the invariants to judge, since a scenario's own checks assume its own faults.
    pub fn waive_expectations(&self) {
        self.state().waives_expectations = true;
    }

    fn expect(&self, script: Script) {
        if !self.state().waives_expectations {
            self.record(script);
        }
    }
}
