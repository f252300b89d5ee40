//! Kubernetes events: rows from kubectl, and what exporters make of them.

use std::collections::BTreeMap;

use plumbline_history::{Kind, KubeEvent};
use serde_json::{Value, json};

use super::{Reader, document::Within, pattern};
use crate::{
    kube_event,
    objects::{Lenient, kind_named},
    parsed::{DumpedEvent, UNNAMED, When},
    secrets::scrub,
    time,
};

const AGE: &str = r"(?P<last><unknown>|<invalid>|(?:\d+[smhdy])+|\d{4}-\d\d-\d\dT\S+)(?: \(x\d+ over (?P<first>\S+)\))?";
/// The AWS provider gives no reason for a node class that it cannot resolve.
const TYPE_AND_REASON: &str = r"(?P<type>Normal|Warning)(?:\s+(?P<reason>[A-Za-z]\w*))?";

impl Reader<'_, '_> {
    pub(super) fn event_row(&mut self, text: &str) -> bool {
        let Some(mut occurrence) = row(text.trim()) else { return is_heading(text.trim()) };
        let event = &mut occurrence.event;
        if event.object.is_empty() {
            event.kind = self.subject.kind.or_else(|| kind_mentioned(&event.message));
            event.object = self.subject.name.clone().unwrap_or_else(|| UNNAMED.into());
            self.parsed.dump.add_unnamed_event(occurrence);
        } else {
            self.parsed.dump.add_event(occurrence);
        }
        true
    }
}

/// Karpenter's messages name the kind of their object before any other.
fn kind_mentioned(message: &str) -> Option<Kind> {
    kind_named(pattern!(r"(?i-u)\b(?:nodeclaim|machine|node|pod)\b").find(message)?.as_str())
}

pub fn is_heading(text: &str) -> bool {
    pattern!(r"^(?:Events:(?:\s+<none>)?|Type\s+Reason\s+Age\s.*|(?:NAMESPACE\s+)?LAST SEEN\s.*|-+(?:\s+-+)+)$")
        .is_match(text)
}

/// A row of `kubectl describe`, `kubectl get events` or `kubectl events`.
pub fn row(text: &str) -> Option<DumpedEvent> {
    let described =
        pattern!("^", TYPE_AND_REASON, r"\s+", AGE, r"\s+[^\s,]+(?:, \S+)?\s+(?P<message>.*)");
    let listed = pattern!(
        r"^(?:(?P<namespace>[a-z0-9-]+)\s+)??",
        AGE,
        r"\s+",
        TYPE_AND_REASON,
        r"\s+(?P<kind>[\w.]+)/(?P<name>\S+)\s*(?P<message>.*?)",
        // `-o wide` adds the first time, the count and the event's own name.
        r"(?:\s+(?P<first_wide>(?:\d+[smhdy])+)\s+\d+\s+\S+\.[0-9a-f]{16})?$",
    );
    let cells = described.captures(text).or_else(|| listed.captures(text))?;
    let cell = |name| cells.name(name).map(|cell| cell.as_str());
    let kind = cell("kind").and_then(kind_named);
    let name = cell("name").unwrap_or_default();
    let event = KubeEvent {
        kind,
        object: match cell("namespace") {
            Some(namespace) if kind == Some(Kind::Pod) => format!("{namespace}/{name}"),
            _ => name.to_owned(),
        },
        reason: scrub(cell("reason").unwrap_or_default()),
        message: scrub(&cells["message"]),
        warning: &cells["type"] == "Warning",
        ..KubeEvent::default()
    };
    let last = match time::parse(&cells["last"]) {
        Some(time) => When::At(time.at),
        None => When::Ago(time::age(&cells["last"]).unwrap_or_default()),
    };
    Some(DumpedEvent {
        event,
        last,
        first_ago: cell("first").or(cell("first_wide")).and_then(time::age),
        is_described: name.is_empty(),
    })
}

/// An Event as a manifest, or as OpenTelemetry's attributes.
pub fn exported(value: &Value, within: Within<'_>) -> Option<DumpedEvent> {
    let is_manifest = value["involvedObject"].is_object() || value["regarding"].is_object();
    let manifest = if is_manifest { value } else { &from_telemetry(value, within)? };
    let last = [
        &manifest["series"]["lastObservedTime"],
        &manifest["lastTimestamp"],
        &manifest["deprecatedLastTimestamp"],
        &manifest["eventTime"],
        &manifest["metadata"]["creationTimestamp"],
    ];
    let last = last.into_iter().find_map(Value::time).or(within.collected.map(|time| time.at));
    Some(DumpedEvent {
        event: kube_event(manifest).ok()?,
        last: last.map_or(When::Ago(Default::default()), When::At),
        first_ago: None,
        is_described: false,
    })
}

fn from_telemetry(record: &Value, within: Within<'_>) -> Option<Value> {
    let mut attributes = BTreeMap::new();
    let holders = [&record["attributes"], &record["resource"], &record["resources"], record];
    for holder in holders.into_iter().chain(within.resource) {
        attributes.extend(telemetry_attributes(holder));
    }
    let get = |key| attributes.get(key);
    let body = record.get("body").or(record.get("message")).unwrap_or(&Value::Null);
    Some(json!({
        "reason": get("k8s.event.reason")?,
        "involvedObject": {
            "kind": get("k8s.object.kind"),
            "name": get("k8s.object.name"),
            "namespace": get("k8s.namespace.name"),
        },
        "message": body.get("stringValue").unwrap_or(body),
        "type": record.get("severityText").or(record.get("severity_text")),
        "firstTimestamp": get("k8s.event.start_time"),
        "lastTimestamp": record.get("timeUnixNano").or(record.get("timestamp")),
    }))
}

/// From a map, or from OTLP's list of keys and typed values.
fn telemetry_attributes(holder: &Value) -> Vec<(&str, &Value)> {
    let holder = if holder["attributes"].is_array() { &holder["attributes"] } else { holder };
    let listed = holder.items().iter();
    let listed =
        listed.filter_map(|entry| Some((entry["key"].as_str()?, &entry["value"]["stringValue"])));
    let mapped = holder.as_object().into_iter().flatten().map(|(key, value)| (key.as_str(), value));
    listed.chain(mapped).filter(|(key, _)| key.starts_with("k8s.")).collect()
}
