//! What a scenario expects. An unmet check does not stop it: the judges read the records afterwards.

use std::fmt::Debug;

use plumbline_history::{Moment, Script};
use plumbline_invariants::{
    Invariant,
    analysis::{IndexedHistory, Order},
};

use crate::{Node, Result, Stop, World};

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

    /// As [`World::expect_failure`], for any subject.
    #[doc(hidden)]
    pub fn expect_any_failure(&self, outcome: Invariant) {
        self.expect(Script::ExpectFailure { invariant: outcome.name.to_owned(), subjects: vec![] });
    }

    pub fn check(&self, what: &str, met: bool, seen: impl Debug) {
        self.check_of(&[], what, met, seen);
    }

    pub fn check_eq<T: PartialEq + Debug>(&self, what: &str, seen: T, wanted: T) {
        self.check(what, seen == wanted, seen);
    }

    /// Makes a check of a wait, so that it is a violation if the wait runs out. It is for what the
    /// controller alone decides, and not for what a slow cloud could hold up.
    pub async fn must<T>(&self, what: &str, wait: impl Future<Output = Result<T>>) -> Result<T> {
        self.must_of(&[], what, wait).await
    }

    pub(crate) async fn must_of<T>(
        &self,
        subjects: &[&str],
        what: &str,
        wait: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let start = self.now();
        let outcome = wait.await;
        let waited = self.now().duration_since(start);
        // A wait that was cut short after a violation shows nothing.
        let ran_out = matches!(outcome, Err(Stop::GaveUp { .. }))
            && waited.unsigned_abs() >= self.deadlines.wait;
        if outcome.is_ok() {
            self.check_of(subjects, what, true, format_args!("that"));
        } else if ran_out {
            let seconds = waited.as_secs();
            self.check_of(subjects, what, false, format_args!("no such thing in {seconds}s"));
        }
        outcome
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
                return Err(Stop::GaveUp { waiting_for });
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
