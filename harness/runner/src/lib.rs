//! Joins an environment to scenarios, records them and hands over to the judges.

mod choice;
mod part;
mod performance;
mod run;
mod sentries;
mod signals;
mod watch;

pub use choice::Choice;
pub use part::Part;
pub use run::{Listener, News, Run};
pub use signals::interrupt_on_signal;
