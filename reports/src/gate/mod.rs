//! Decides whether a run lets a release go ahead.

mod baselines;
mod coverage;
mod decision;
mod limits;
mod policy;
mod rank_test;
mod ratio_test;
mod regression;
mod render;
mod verdicts;

use jiff::civil::Date;
use plumbline_invariants::Verdict;

pub use decision::{Block, BlockKind, Decision, Waived};
pub use policy::Policy;
pub use regression::{Change, PhaseComparison};

use crate::{NamedRun, Report, text};

pub struct Gate<'a> {
    pub policy: &'a Policy,
    pub baselines: &'a [NamedRun],
    pub allow_self_test: bool,
    pub unlike_baselines: Unlike,
    /// Decides which waivers have expired.
    pub today: Date,
}

/// What to do with a baseline from another kind of environment or autoscaler.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unlike {
    Refuse,
    Skip,
    Allow,
}

/// Why the gate will neither pass nor block.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Refusal {
    #[error(
        "this run is a self-test with the built-in autoscaler, and says nothing about Karpenter; \
         run with `--karpenter`, or pass `--allow-self-test`"
    )]
    SelfTest,
    #[error("there is nothing to judge: {0}")]
    NothingRan(String),
    #[error(
        "the baseline {name} is unlike this run: {why}; pass `--skip-unlike` to leave such \
         baselines out, or `--allow-unlike` to compare all the same"
    )]
    UnlikeBaseline { name: String, why: String },
}

impl Gate<'_> {
    pub fn decide(&self, run: &Report) -> Result<Decision, Refusal> {
        let mut decision =
            Decision { tested: text::line(&run.setup.title()), ..Decision::default() };
        if run.scenarios.iter().all(|scenario| scenario.verdict == Verdict::Skipped) {
            let why = run.recorded_errors().next().map_or("no scenario ran", String::as_str);
            return Err(Refusal::NothingRan(text::first_line(why)));
        }
        match (run.setup.self_test, self.allow_self_test) {
            (true, false) => return Err(Refusal::SelfTest),
            (true, true) => decision.note(text::SELF_TEST),
            (false, _) => {}
        }
        let earlier = self.earlier_executions(run, &mut decision)?;
        verdicts::check(run, self.policy, &mut decision);
        coverage::check(run, &earlier, self.policy, &mut decision);
        limits::check(run, self.policy, &mut decision);
        regression::check(run, &earlier, &self.policy.regression, &mut decision);
        decision.waive(&self.policy.waivers, self.today);
        verdicts::demand_an_answer(run, &self.policy.require, &mut decision);
        Ok(decision.conclude())
    }
}
