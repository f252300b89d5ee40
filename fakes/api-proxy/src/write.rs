//! Puts writes into the history.

use std::time::Instant;

use http::StatusCode;
use jiff::Timestamp;
use plumbline_history::{ApiWrite, Event, Verb};

use crate::{Shared, payload, target::Target};

const LEASES: &str = "leases";
/// They are many, and say nothing about a node's life that the history does not have otherwise.
const UNRECORDED: [&str; 2] = [LEASES, "events"];

/// A write that has yet to be answered.
pub(crate) struct Write {
    pub target: Target,
    sent: Timestamp,
}

impl Write {
    pub fn new(mut target: Target, body: &[u8], sent: Timestamp) -> Self {
        let options = match (target.verb, target.resource.as_str()) {
            (Verb::Delete, _) => payload::deletion_options(body),
            (Verb::Create, "pods/eviction") => payload::eviction_options(body),
            _ => payload::DeleteOptions::default(),
        };
        target.grace_seconds = options.grace_seconds.or(target.grace_seconds);
        target.dry_run |= !options.dry_run.is_empty();
        if target.verb == Verb::Create && target.name.is_none() {
            target.name = payload::object_name(body);
        }
        Self { target, sent }
    }

    pub fn answered(mut self, shared: &Shared, status: StatusCode, body: &[u8]) {
        let error = match status.is_success() {
            true => None,
            false => Some(payload::status_message(body).unwrap_or_else(|| status.to_string())),
        };
        let target = &mut self.target;
        if error.is_none() && target.verb == Verb::Create && target.name.is_none() {
            target.name = payload::object_name(body);
        }
        if error.is_none() && target.resource == LEASES && target.verb != Verb::Delete {
            shared.activity.send_modify(|activity| activity.lease_renewed = Some(Instant::now()));
        }
        self.record(shared, status, error, false);
    }

    pub fn refused_by_fault(self, shared: &Shared, status: StatusCode, code: &str) {
        self.record(shared, status, Some(code.to_owned()), true);
    }

    fn record(self, shared: &Shared, status: StatusCode, error: Option<String>, injected: bool) {
        let Self { target, sent } = self;
        if target.dry_run || UNRECORDED.contains(&target.resource.as_str()) {
            return;
        }
        shared.recorder.record(Event::ApiWrite(
            ApiWrite {
                sent,
                verb: target.verb,
                object: target.object(),
                resource: target.resource,
                status: status.as_u16(),
                error: error.as_deref().map(plumbline_evidence::redact),
                grace_seconds: target.grace_seconds,
                injected,
            }
            .into(),
        ));
    }
}
