//! What has been read so far, before it is put on one clock.

mod dump;
mod log;
mod repeats;
mod store;

pub use dump::{Dump, DumpedEvent, DumpedObject, ListedInstance, UNNAMED, When};
pub use log::Log;
use plumbline_history::Version;
pub use store::{Name, Row, Store};

use crate::Summary;

#[derive(Default)]
pub struct Parsed {
    pub log: Log,
    /// That of the file which is being read.
    pub dump: Dump,
    /// The release in the controller's own Deployment or pod.
    pub installed: Option<Version>,
    pub summary: Summary,
}
