use plumbline_history::KubeEvent;
use serde_json::Value;

use super::{ManifestError, json::Lenient, kind_named, meta::full_name};
use crate::secrets::scrub;

/// An Event of the core API or of `events.k8s.io`.
pub fn kube_event(manifest: &Value) -> Result<KubeEvent, ManifestError> {
    let first = |keys: &[&str]| {
        keys.iter().map(|key| &manifest[key]).find(|value| !value.is_null()).unwrap_or(&Value::Null)
    };
    let object = first(&["involvedObject", "regarding"]);
    if object.is_null() && manifest["reason"].is_null() {
        return Err(ManifestError::NotAnEvent);
    }
    let kind = object["kind"].as_str().and_then(kind_named);
    Ok(KubeEvent {
        kind,
        object: full_name(kind, object).unwrap_or_default(),
        reason: scrub(&manifest["reason"].text_or_empty()),
        message: scrub(&first(&["message", "note"]).text_or_empty()),
        warning: manifest["type"] == "Warning",
        first_seen: first(&["firstTimestamp", "deprecatedFirstTimestamp", "eventTime"]).time(),
        described: None,
    })
}
