//! Earlier names of public items.

#[deprecated(note = "renamed to `Sandbox`")]
pub use crate::Sandbox as Stage;
#[deprecated(note = "renamed to `SandboxRequest`")]
pub type StageRequest = crate::SandboxRequest;

impl crate::World {
    #[deprecated(note = "renamed to `set_violated`")]
    pub fn set_lost(&self, is_lost: bool) {
        self.set_violated(is_lost);
    }
}

impl crate::Node<'_> {
    #[deprecated(note = "renamed to `check_undisturbed`")]
    pub fn check_spared(&self, why: &str) {
        self.check_undisturbed(why);
    }
}

impl crate::Nodes<'_> {
    #[deprecated(note = "renamed to `check_undisturbed`")]
    pub fn check_spared(&self, why: &str) {
        self.check_undisturbed(why);
    }
}

#[deprecated(note = "renamed to `FactCollector`")]
pub type Examiner = crate::FactCollector;
