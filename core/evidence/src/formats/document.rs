//! Finds records, objects and events in a JSON or YAML document, however it wraps them.

use plumbline_history::{Conditions, Kind};
use serde::Deserialize;
use serde_json::{Map, Value, json, value::RawValue};

use super::{Reader, ec2, events, json::Scanner};
use crate::{
    log::Fields,
    objects::{Lenient, kind_named},
    releases,
    time::{self, ParsedTime},
};

/// Where collectors keep the line that they read, and the time at which they read it.
const LINE_KEYS: [&str; 9] =
    ["log", "message", "@message", "line", "body", "Body", "textPayload", "_raw", "stringValue"];
const TIME_KEYS: [&str; 6] = ["time", "timestamp", "@timestamp", "date", "ts", "timeUnixNano"];

/// What the surroundings of a value tell about it.
#[derive(Clone, Copy, Default)]
pub struct Within<'a> {
    pub collected: Option<ParsedTime>,
    /// The document was cut, so fields may be missing.
    pub partial: bool,
    /// OpenTelemetry names an event's object once for several events.
    pub resource: Option<&'a Value>,
    /// A watch said that the object was deleted.
    pub gone: bool,
    /// How many strings had to be parsed to get here.
    pub unwrapped: u8,
}

#[derive(Deserialize)]
struct List<'a> {
    #[serde(borrow, alias = "events", alias = "Reservations")]
    items: Vec<&'a RawValue>,
}

impl Reader<'_, '_> {
    pub(super) fn json_text(
        &mut self,
        json: &str,
        collected: Option<ParsedTime>,
        partial: bool,
    ) -> bool {
        self.json_within(json, Within { collected, partial, ..Within::default() })
    }

    fn json_within(&mut self, json: &str, within: Within<'_>) -> bool {
        if let Some(fields) = Fields::from_json(json).filter(Fields::is_karpenters) {
            self.parsed.log.add(&Fields { partial: within.partial, ..fields }, || within.collected);
            return true;
        }
        // Item by item, since a parsed document takes many times the room of its text.
        let items = match json.starts_with('[') {
            true => serde_json::from_str(json),
            false => serde_json::from_str(json).map(|list: List| list.items),
        };
        let Ok(items) = items else {
            return match serde_json::from_str(json) {
                Ok(value) => self.document(&value, within),
                Err(_) => self.salvage(json, within.collected),
            };
        };
        let mut read = items.is_empty();
        for (index, item) in items.iter().enumerate() {
            let partial = within.partial && index + 1 == items.len();
            read |= self.json_within(item.get(), Within { partial, ..within });
        }
        read
    }

    /// Whether anything in the value was recognised.
    pub(super) fn document(&mut self, value: &Value, within: Within<'_>) -> bool {
        match value {
            Value::Array(items) => self.each(items, within),
            Value::Object(_) if value["metadata"]["name"].text().is_some() => {
                self.event(value, within) || self.manifest(value, within)
            }
            Value::Object(members) => {
                self.event(value, within)
                    || self.fragment(value)
                    || ec2::instance(value)
                        .map(|found| self.parsed.dump.add_instance(found))
                        .is_some()
                    || self.record(members, within)
                    || self.wrapper(value, members, within)
            }
            _ => false,
        }
    }

    fn each<'v>(
        &mut self,
        values: impl IntoIterator<Item = &'v Value>,
        within: Within<'_>,
    ) -> bool {
        values.into_iter().fold(false, |read, value| self.document(value, within) | read)
    }

    fn event(&mut self, value: &Value, within: Within<'_>) -> bool {
        events::exported(value, within).map(|event| self.parsed.dump.add_event(event)).is_some()
    }

    fn manifest(&mut self, value: &Value, within: Within<'_>) -> bool {
        let Some(kind) = self.kind_of(value) else { return false };
        let spec = [&value["spec"], &value["spec"]["template"]["spec"]];
        let containers = spec.into_iter().flat_map(|spec| spec["containers"].items());
        let images = containers.filter_map(|container| container["image"].as_str());
        self.parsed.installed.extend(images.filter_map(releases::of_image));
        self.parsed.dump.add_manifest(kind, value, within.partial, within.gone)
    }

    pub(super) fn kind_of(&self, manifest: &Value) -> Option<Kind> {
        manifest["metadata"]["name"].text()?;
        let group = manifest["apiVersion"].as_str().and_then(|version| version.split_once('/'));
        let is_foreign = |(group, _): (&str, _)| {
            !group.contains("karpenter") && !["apps", "policy", "storage.k8s.io"].contains(&group)
        };
        match manifest["kind"].as_str() {
            // Cluster API has Machines too.
            Some(kind) => kind_named(kind).filter(|_| !group.is_some_and(is_foreign)),
            None if manifest["spec"]["nodeClassRef"].is_object() => Some(Kind::Claim),
            None => {
                kind_by_conditions(manifest["status"]["conditions"].items()).or(self.subject.kind)
            }
        }
    }

    /// A status, or one condition of it, without the object around it.
    pub(super) fn fragment(&mut self, value: &Value) -> bool {
        let status = match (&value["status"], &value["conditions"]) {
            _ if value["metadata"]["name"].is_string()
                || value["kind"].as_str().is_some_and(|kind| kind_named(kind).is_none()) =>
            {
                return false;
            }
            (Value::String(_) | Value::Bool(_), _) if value["type"].is_string() => {
                &json!({ "conditions": [value] })
            }
            (status @ Value::Object(_), _) => status,
            (_, Value::Array(_)) => value,
            _ => return false,
        };
        let conditions = status["conditions"].items();
        let last = self.parsed.dump.continued_by(conditions);
        let Some(kind) = kind_by_conditions(conditions)
            .or(self.subject.kind)
            .or(last.as_ref().map(|(kind, _)| *kind))
            .filter(|_| !conditions.is_empty())
            .filter(|kind| matches!(kind, Kind::Claim | Kind::Node | Kind::NodeClass | Kind::Pool))
        else {
            return false;
        };
        let name = self.subject.name.clone().filter(|_| self.subject.kind == Some(kind));
        let name = name.or(last.filter(|last| last.0 == kind).map(|(_, name)| name));
        self.parsed.dump.add_fragment(kind, name, value, status)
    }

    /// A record that a collector parsed. Datadog moves all but its message under `attributes`.
    fn record(&mut self, members: &Map<String, Value>, within: Within<'_>) -> bool {
        if !members.contains_key("message") && !members.contains_key("error") {
            return false;
        }
        let attributes = members.get("attributes").and_then(Value::as_object);
        let mut flat = members.clone();
        flat.extend(attributes.cloned().unwrap_or_default());
        let json = Value::Object(flat).to_string();
        let Some(fields) = Fields::from_json(&json).filter(Fields::could_be_karpenters) else {
            return false;
        };
        let partial = within.partial || !fields.is_karpenters();
        self.parsed
            .log
            .add(&Fields { partial, ..fields }, || collected(members).or(within.collected));
        true
    }

    fn wrapper(&mut self, value: &Value, members: &Map<String, Value>, within: Within<'_>) -> bool {
        let within = Within {
            collected: collected(members).or(within.collected),
            resource: members.get("resource").or(within.resource),
            gone: value["type"] == "DELETED",
            ..within
        };
        let mut lines = LINE_KEYS.iter().filter_map(|key| members.get(*key)?.as_str());
        lines.any(|line| self.wrapped_line(line, within)) || self.each(members.values(), within)
    }

    /// A line of the log that another format holds as a string.
    pub(super) fn wrapped_line(&mut self, line: &str, within: Within<'_>) -> bool {
        const MOST_WRAPPERS: u8 = 4;
        if self.console_text(line.trim(), within.collected)
            || line.lines().fold(false, |read, it| self.unlogged_error(it, within.collected) | read)
        {
            return true;
        }
        let Some(brace) = line.find('{').filter(|_| within.unwrapped < MOST_WRAPPERS) else {
            return false;
        };
        let collected = time::within(&line[..brace]).or(within.collected);
        let within = Within { collected, unwrapped: within.unwrapped + 1, ..within };
        let (mut rest, mut read) = (&line[brace..], false);
        while rest.starts_with('{') {
            let mut scanner = Scanner::default();
            let Ok(after) = scanner.feed(rest) else { break };
            let partial = !scanner.is_whole();
            read |= self.json_within(&scanner.into_json(), Within { partial, ..within });
            rest = after.trim_start();
        }
        read
    }
}

fn collected(members: &Map<String, Value>) -> Option<ParsedTime> {
    TIME_KEYS.iter().find_map(|key| time::parse(&members.get(*key)?.text()?))
}

pub fn kind_by_conditions(conditions: &[Value]) -> Option<Kind> {
    conditions.iter().find_map(|condition| {
        let kind = condition["type"].as_str()?;
        match kind.strip_prefix("Machine").unwrap_or(kind) {
            // A pod has `Initialized` too, but with a time of probing and no reason.
            Conditions::INITIALIZED if condition.get("lastProbeTime").is_some() => None,
            Conditions::INITIALIZED if condition["lastTransitionTime"].is_null() => None,
            Conditions::LAUNCHED
            | Conditions::REGISTERED
            | Conditions::INITIALIZED
            | Conditions::DRIFTED
            | Conditions::INSTANCE_TERMINATING => Some(Kind::Claim),
            "MemoryPressure" | "DiskPressure" | "PIDPressure" => Some(Kind::Node),
            "AMIsReady" | "SubnetsReady" | "SecurityGroupsReady" | "InstanceProfileReady" => {
                Some(Kind::NodeClass)
            }
            "NodeClassReady" => Some(Kind::Pool),
            _ => None,
        }
    })
}
