//! JSON lines on standard output, with the messages and fields of Karpenter v1.14.

use std::io::Write;

use jiff::Timestamp;
use kube::ResourceExt;
use serde_json::{Value, json};
use uuid::Uuid;

use crate::model::Claim;

/// The fields that the lines of one reconcile share.
#[derive(Clone)]
pub struct Log(Value);

impl Log {
    pub fn of(controller: &str) -> Self {
        let id = Uuid::new_v4().to_string();
        Self(json!({"logger": "controller", "controller": controller, "reconcileID": id}))
    }

    pub fn with(&self, key: &str, value: impl Into<Value>) -> Self {
        let mut fields = self.0.clone();
        fields[key] = value.into();
        Self(fields)
    }

    pub fn naming(&self, kind: &str, name: &str) -> Self {
        self.with(kind, json!({"name": name}))
    }

    /// Names the claim, and its instance and Node if it has them.
    pub fn about(&self, claim: &Claim) -> Self {
        let mut log = self.naming("NodeClaim", &claim.name_any());
        if let Some(id) = &claim.status.provider_id {
            log = log.with("provider-id", id.as_str());
        }
        match &claim.status.node_name {
            Some(node) => log.naming("Node", node),
            None => log,
        }
    }

    pub fn debug(&self, message: &str) {
        self.write("DEBUG", message);
    }

    pub fn info(&self, message: &str) {
        self.write("INFO", message);
    }

    pub fn error(&self, message: &str, error: &anyhow::Error) {
        self.with("error", format!("{error:#}")).write("ERROR", message);
    }

    fn write(&self, level: &str, message: &str) {
        let time = format!("{:.3}", Timestamp::now());
        let line = self.with("level", level).with("time", time).with("message", message);
        // Nobody is left to tell when the reader of the log has gone.
        let _ = writeln!(std::io::stdout().lock(), "{}", line.0);
    }
}
