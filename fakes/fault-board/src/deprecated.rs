//! Former names.

use plumbline_history::Fault;

use crate::{FaultBoard, TriggeredFault};

#[deprecated(note = "renamed to `TriggeredFault`")]
pub type Strike<T> = TriggeredFault<T>;

impl FaultBoard {
    #[deprecated(note = "renamed to `trigger`")]
    pub fn strike<T>(
        &self,
        target: &str,
        applies: impl Fn(&Fault) -> Option<T>,
    ) -> Option<TriggeredFault<T>> {
        self.trigger(target, applies)
    }

    #[deprecated(note = "renamed to `trigger_all`")]
    pub fn strike_all<T>(
        &self,
        target: &str,
        applies: impl Fn(&Fault) -> Option<T>,
    ) -> Vec<TriggeredFault<T>> {
        self.trigger_all(target, applies)
    }
}
