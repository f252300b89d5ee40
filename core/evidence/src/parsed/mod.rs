//! What has been read so far, before it is put on one clock.

mod dump;
mod log;
mod repeats;
mod store;

use std::collections::BTreeSet;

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
    /// The releases in the controller's own Deployment or pods.
    pub installed: BTreeSet<Version>,
    pub summary: Summary,
    /// For [`plumbline_history::Header::unread`].
    pub unread: Vec<String>,
}

impl Parsed {
    /// `what` names the evidence, the cause and the cure.
    pub fn leave_unread(&mut self, what: String) {
        self.summary.notes.push(format!("Not read: {what}."));
        self.unread.push(what);
    }
}
