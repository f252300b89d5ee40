//! The fields of a log record, borrowed from its line.

use std::{borrow::Cow, fmt};

use serde::{
    Deserialize, Deserializer,
    de::{IgnoredAny, MapAccess, Visitor},
};
use serde_json::value::RawValue;

type Text<'a> = Option<Cow<'a, str>>;

#[derive(Clone, Debug, Default)]
pub struct Fields<'a> {
    pub level: Text<'a>,
    pub time: Text<'a>,
    pub logger: Text<'a>,
    pub message: Text<'a>,
    pub commit: Text<'a>,
    pub version: Text<'a>,
    pub controller: Text<'a>,
    pub controller_kind: Text<'a>,
    pub reconcile_id: Text<'a>,
    pub claim: Text<'a>,
    pub node: Text<'a>,
    pub provider_id: Text<'a>,
    pub id: Text<'a>,
    pub error: Text<'a>,
    pub reason: Text<'a>,
    pub message_kind: Text<'a>,
    pub command: Text<'a>,
    pub command_id: Text<'a>,
    /// The names of a failed command's Nodes, with commas between them.
    pub nodes: Text<'a>,
    /// A JSON list.
    pub disrupted_nodes: Text<'a>,
    pub replacement_count: Text<'a>,
    /// Each a name, or a reference as JSON, which few lines need to have parsed.
    pub pod: Text<'a>,
    pub pool: Text<'a>,
    pub node_class: Text<'a>,
    pub instance_type: Text<'a>,
    pub zone: Text<'a>,
    pub duration: Text<'a>,
    pub panic: Text<'a>,
    pub stack: Text<'a>,
    /// Fields may have been lost, so the absence of one says nothing.
    pub partial: bool,
}

impl<'a> Fields<'a> {
    pub fn from_json(json: &'a str) -> Option<Self> {
        serde_json::from_str(json).ok()
    }

    /// The field that a key of any release stands for.
    pub fn slot(&mut self, key: &str) -> Option<&mut Text<'a>> {
        Some(match key {
            "level" => &mut self.level,
            "time" | "ts" => &mut self.time,
            "logger" => &mut self.logger,
            "message" | "msg" => &mut self.message,
            "commit" => &mut self.commit,
            "version" => &mut self.version,
            "controller" => &mut self.controller,
            "controllerKind" => &mut self.controller_kind,
            "reconcileID" => &mut self.reconcile_id,
            "NodeClaim" | "nodeclaim" | "Machine" | "machine" => &mut self.claim,
            "Node" | "node" | "hostname" => &mut self.node,
            "provider-id" => &mut self.provider_id,
            "id" | "launched-instance" => &mut self.id,
            "error" => &mut self.error,
            "reason" => &mut self.reason,
            "messageKind" => &mut self.message_kind,
            "command" => &mut self.command,
            "command-id" => &mut self.command_id,
            "nodes" => &mut self.nodes,
            "disrupted-nodes" => &mut self.disrupted_nodes,
            "replacement-node-count" => &mut self.replacement_count,
            "Pod" | "pod" => &mut self.pod,
            "NodePool" | "nodepool" | "provisioner" => &mut self.pool,
            "EC2NodeClass" | "ec2nodeclass" | "NodeClass" | "nodeclass" | "AKSNodeClass" => {
                &mut self.node_class
            }
            "instance-type" => &mut self.instance_type,
            "zone" => &mut self.zone,
            "duration" => &mut self.duration,
            "panic" => &mut self.panic,
            "stacktrace" => &mut self.stack,
            _ => return None,
        })
    }
}

#[derive(Deserialize)]
struct Borrowed<'a>(#[serde(borrow)] Cow<'a, str>);

#[derive(Deserialize)]
struct Reference<'a> {
    #[serde(borrow)]
    name: Cow<'a, str>,
}

/// A string, the name in a reference to a claim or a Node, or any other value as it is written.
fn text<'a>(key: &str, value: &'a RawValue) -> Text<'a> {
    let json = value.get();
    match json.as_bytes() {
        [b'"', .., b'"'] if !json.contains('\\') => Some(json[1..json.len() - 1].into()),
        [b'"', ..] => serde_json::from_str::<String>(json).ok().map(Cow::Owned),
        [b'{', ..] if matches!(key, "Pod" | "pod" | "NodePool") || key.ends_with("Class") => {
            Some(json.into())
        }
        [b'{', ..] => serde_json::from_str::<Reference>(json).ok().map(|object| object.name),
        b"null" => None,
        _ => Some(json.into()),
    }
}

// Written out because keys repeat within a line, which a derived implementation refuses.
impl<'de> Deserialize<'de> for Fields<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(FieldsVisitor)
    }
}

struct FieldsVisitor;

impl<'de> Visitor<'de> for FieldsVisitor {
    type Value = Fields<'de>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a log record")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Fields<'de>, A::Error> {
        let mut fields = Fields::default();
        while let Some(Borrowed(key)) = map.next_key()? {
            match fields.slot(&key) {
                Some(slot) if slot.as_deref().is_none_or(str::is_empty) => {
                    *slot = text(&key, map.next_value()?);
                }
                _ => drop(map.next_value::<IgnoredAny>()?),
            }
        }
        Ok(fields)
    }
}
