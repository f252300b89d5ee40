//! Former names.

use std::collections::BTreeSet;

use crate::{AccountFaults, LoopbackAws, TaggedResource};

#[deprecated(note = "renamed to `TaggedResource`")]
pub type Thing = TaggedResource;

#[deprecated(note = "renamed to `AccountFaults`")]
pub type Troubles = AccountFaults;

impl LoopbackAws {
    #[deprecated(note = "renamed to `set_faults`")]
    pub fn trouble(&self, change: impl FnOnce(&mut AccountFaults)) {
        self.set_faults(change)
    }

    #[deprecated(note = "renamed to `add_resource`")]
    pub fn plant(&self, resource: TaggedResource) -> anyhow::Result<String> {
        self.add_resource(resource)
    }

    #[deprecated(note = "renamed to `remove_resource`")]
    pub fn uproot(&self, id: &str) {
        self.remove_resource(id)
    }

    #[deprecated(note = "renamed to `resource_ids`")]
    pub fn holdings(&self) -> BTreeSet<String> {
        self.resource_ids()
    }
}
