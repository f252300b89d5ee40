//! Earlier names of public items.

use std::path::Path;

use plumbline_runner::Runnable;
use plumbline_world::Scenario;

#[deprecated(note = "renamed to `FailingPlan`")]
pub type Discovery = crate::FailingPlan;
#[deprecated(note = "renamed to `SearchSummary`")]
pub type Tally = crate::SearchSummary;
#[deprecated(note = "renamed to `FaultKind`")]
pub type Upset = crate::FaultKind;

impl crate::Plan {
    #[deprecated(note = "renamed to `runnable`")]
    pub fn part(&self, path: &Path, catalogue: &[Scenario]) -> anyhow::Result<Runnable> {
        self.runnable(path, catalogue)
    }
}
