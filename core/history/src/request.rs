use jiff::Timestamp;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verb {
    Get,
    List,
    Watch,
    Create,
    Update,
    Patch,
    Delete,
}

/// A write that the autoscaler sent to the API server, recorded when it was answered. A watch can
/// show its effect a little earlier, but never before `sent`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ApiWrite {
    pub sent: Timestamp,
    pub verb: Verb,
    /// The plural, with any subresource: `nodeclaims`, `nodeclaims/status`, `pods/eviction`.
    pub resource: String,
    /// `namespace/name` for an object in a namespace. Empty when a create was refused a generated name.
    pub object: String,
    pub status: u16,
    /// The API server's reason for a refusal.
    pub error: Option<String>,
    /// The `gracePeriodSeconds` of a delete or an eviction.
    pub grace_seconds: Option<i64>,
    /// A fault gave this answer, and the API server never saw the request.
    pub injected: bool,
}

impl ApiWrite {
    pub fn succeeded(&self) -> bool {
        (200..300).contains(&self.status)
    }
}
