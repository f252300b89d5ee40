//! Rebuilds the manifest of a claim or Node from `describe` output or from YAML that does not
//! parse. Both often lose their indentation, so only the order of their keys is relied on.

use plumbline_history::PublishedImage;
use serde_json::{Map, Value, json};

use super::{events, pattern};
use crate::parsed::DumpedEvent;

#[derive(Clone, Copy, Default, PartialEq)]
enum Section {
    #[default]
    Top,
    Labels,
    Annotations,
    Finalizers,
    Owners,
    Taints,
    Spec,
    ClassReference,
    Requests,
    Limits,
    Status,
    Conditions,
}

#[derive(Default)]
pub struct LooseManifest {
    manifest: Value,
    section: Section,
    conditions: Vec<Map<String, Value>>,
    finalizers: Vec<String>,
    taints: Vec<Value>,
    /// Of a node class.
    images: Vec<Value>,
    events: Vec<DumpedEvent>,
}

impl LooseManifest {
    pub fn read(&mut self, line: &str) {
        let line = line.trim_start_matches(['-', '*', '•', ' ']);
        if let Some(event) = events::row(line) {
            return self.events.push(event);
        }
        if let Some(condition) = node_condition(line) {
            return self.conditions.push(condition);
        }
        let (key, value) = line.split_once(':').unwrap_or((line, ""));
        // `Creation Timestamp` in a description is `creationTimestamp` in YAML.
        let plain_key = unquoted(key).replace(' ', "").to_ascii_lowercase();
        match self.section_opened_by(&plain_key, value.trim()) {
            Some(section) => {
                self.section = section;
                self.entry(value.trim());
            }
            None if self.field(&plain_key, unquoted(value)) => {}
            None => self.entry(line),
        }
    }

    pub fn finish(mut self) -> (Value, Vec<DumpedEvent>) {
        self.manifest["metadata"]["finalizers"] = json!(self.finalizers);
        self.manifest["spec"]["taints"] = json!(self.taints);
        self.manifest["status"]["amis"] = json!(self.images);
        self.manifest["status"]["conditions"] = json!(self.conditions);
        (self.manifest, self.events)
    }

    fn section_opened_by(&self, key: &str, value: &str) -> Option<Section> {
        Some(match key {
            "labels" => Section::Labels,
            "annotations" => Section::Annotations,
            "finalizers" => Section::Finalizers,
            "taints" if !value.is_empty() => Section::Taints,
            _ if !value.is_empty() => return None,
            "metadata" | "managedfields" | "lease" => Section::Top,
            "ownerreferences" => Section::Owners,
            "spec" | "requirements" => Section::Spec,
            "nodeclassref" | "machinetemplateref" => Section::ClassReference,
            "requests" => Section::Requests,
            "limits" => Section::Limits,
            "template" => Section::Spec,
            "status" | "addresses" | "events" => Section::Status,
            "conditions" => Section::Conditions,
            _ => return None,
        })
    }

    /// Whether the key is one that a manifest needs.
    fn field(&mut self, key: &str, value: &str) -> bool {
        use Section::{ClassReference, Conditions, Owners, Requests, Spec, Status, Top};
        let is_own = !matches!(self.section, Owners | Spec | ClassReference | Status | Conditions);
        let path: &[&str] = match (key, self.section) {
            ("lasttransitiontime", _) => return self.condition("lastTransitionTime", value),
            ("lastheartbeattime", _) => return self.condition("lastHeartbeatTime", value),
            ("message" | "reason" | "status" | "type", Conditions) => {
                return self.condition(key, value);
            }
            ("id", _) if value.starts_with("ami-") => return self.image("id", value),
            ("name" | "ssmparameter", _) if !is_own && PublishedImage::named(value).is_some() => {
                return self.image("name", value);
            }
            ("amifamily", _) => &["spec", "amiFamily"],
            ("userdata", _) => return self.set(&["spec", "userData"], "set"),
            ("name", ClassReference) => &["spec", "nodeClassRef", "name"],
            ("name", _) if is_own && self.manifest["metadata"]["name"].is_null() => {
                &["metadata", "name"]
            }
            ("kind", _) if is_own => &["kind"],
            ("apiversion", _) if is_own => &["apiVersion"],
            ("roles", Top) => return self.set(&["kind"], "Node"),
            ("priority" | "serviceaccount", Top) => return self.set(&["kind"], "Pod"),
            ("namespace", Top) => &["metadata", "namespace"],
            // An owner's comes first, and the object's own replaces it.
            ("uid", _) => &["metadata", "uid"],
            ("creationtimestamp", _) => &["metadata", "creationTimestamp"],
            ("deletiontimestamp", _) => &["metadata", "deletionTimestamp"],
            ("renewtime", _) => &["status", "leaseRenewTime"],
            ("unschedulable", _) => &["spec", "unschedulable"],
            ("expireafter", _) => &["spec", "expireAfter"],
            ("terminationgraceperiod", _) => &["spec", "terminationGracePeriod"],
            ("cpu" | "memory" | "pods", Requests) => &["spec", "resources", "requests", key],
            ("cpu" | "memory" | "nodes", Section::Limits) => &["spec", "limits", key],
            ("providerid", _) if self.manifest["kind"] == "Node" => &["spec", "providerID"],
            ("providerid", _) => &["status", "providerID"],
            ("nodename", _) => &["status", "nodeName"],
            ("imageid", _) => &["status", "imageID"],
            ("lastpodeventtime", _) => &["status", "lastPodEventTime"],
            _ => return false,
        };
        self.set(path, value)
    }

    fn set(&mut self, path: &[&str], value: &str) -> bool {
        *path.iter().fold(&mut self.manifest, |parent, key| &mut parent[*key]) = value.into();
        true
    }

    /// A name follows its ID. The status repeats the IDs of the spec, and adds their names.
    fn image(&mut self, key: &str, value: &str) -> bool {
        self.images.retain(|image| image[key] != value);
        match self.images.last_mut().filter(|last| key == "name" && last[key].is_null()) {
            Some(last) => last[key] = value.into(),
            None => self.images.push(json!({ key: value })),
        }
        true
    }

    /// A key that the last condition already has begins the next.
    fn condition(&mut self, key: &str, value: &str) -> bool {
        self.section = Section::Conditions;
        match self.conditions.last_mut().filter(|last| !last.contains_key(key)) {
            Some(last) => drop(last.insert(key.into(), value.into())),
            None => self.conditions.push(Map::from_iter([(key.into(), value.into())])),
        }
        true
    }

    /// One of a section's labels, annotations, finalizers or taints, all of which have a domain.
    fn entry(&mut self, text: &str) {
        let Some(entry) =
            pattern!(r#"^['"]?([\w.-]+/[\w.-]+)['"]?(?:[=:] *(.*))?$"#).captures(text)
        else {
            return;
        };
        let (key, value) = (&entry[1], entry.get(2).map_or("", |value| unquoted(value.as_str())));
        match self.section {
            Section::Labels => drop(self.set(&["metadata", "labels", key], value)),
            Section::Annotations => drop(self.set(&["metadata", "annotations", key], value)),
            Section::Finalizers => self.finalizers.push(key.into()),
            Section::Taints => {
                let (value, effect) = value.rsplit_once(':').unwrap_or(("", value));
                self.taints.push(json!({ "key": key, "value": value, "effect": effect }));
            }
            _ => {}
        }
    }
}

fn unquoted(text: &str) -> &str {
    text.trim().trim_matches(['\'', '"'])
}

/// A row of the table in `kubectl describe node`.
fn node_condition(line: &str) -> Option<Map<String, Value>> {
    const TIME: &str = r"\w{3}, \d\d \w{3} \d{4} [\d:]+ [+-]\d{4}";
    const KEYS: [&str; 6] =
        ["type", "status", "lastHeartbeatTime", "lastTransitionTime", "reason", "message"];
    let row =
        pattern!(r"^(\w+)\s+(True|False|Unknown)\s+(", TIME, r")\s+(", TIME, r")\s*(\S*)\s*(.*)");
    let (_, cells) = row.captures(line)?.extract::<6>();
    Some(KEYS.into_iter().zip(cells).map(|(key, cell)| (key.into(), cell.into())).collect())
}
