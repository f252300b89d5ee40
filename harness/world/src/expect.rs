//! What a scenario expects. Nothing here stops it: the judges read these records afterwards.

use std::fmt::Debug;

use plumbline_history::{Moment, Script};
use plumbline_invariants::{
    Invariant,
    analysis::{IndexedHistory, Order},
};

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

    /// Checks the order of two records that may have come through different watches. Where that
    /// cannot be told, the scenario shows nothing.
    #[doc(hidden)]
    pub fn check_order(&self, what: &str, first: Option<Moment>, second: Moment) -> Result {
        let order =
            |first| self.look(|view| IndexedHistory::of(&view.history).order(first, second));
        match first.map_or(Order::After, order) {
            Order::TooClose => {
                let waiting_for = format!("records far enough apart to show that {what}");
                return Err(crate::Stop::GaveUp { waiting_for });
            }
            order => self.check(what, order == Order::Before, format_args!("the opposite")),
        }
        Ok(())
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
