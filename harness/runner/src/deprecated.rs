//! Earlier names of public items.

use plumbline_world::Scenario;

#[deprecated(note = "renamed to `ScenarioFilter`")]
pub type Choice = crate::ScenarioFilter;
#[deprecated(note = "renamed to `RunEvent`")]
pub type News<'a> = crate::RunEvent<'a>;
#[deprecated(note = "renamed to `Runnable`")]
pub type Part = crate::Runnable;

impl crate::ScenarioFilter {
    #[deprecated(note = "renamed to `select`")]
    pub fn among(&self, catalogue: &[Scenario]) -> anyhow::Result<Vec<Scenario>> {
        self.select(catalogue)
    }
}
