use std::{collections::BTreeMap, fmt};

use plumbline_history::{Event, Fault, FaultEffect, History, Script, Verb};
use serde::{Deserialize, Serialize};

/// A kind of write by the controller: `CreateFleet` to AWS, or `patch nodeclaims/status` to Kubernetes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Write {
    Cloud { action: String },
    Api { verb: Verb, resource: String },
}

/// One occurrence of a write, counted from 1.
pub type Step = (Write, u32);

const VERBS: [Verb; 4] = [Verb::Create, Verb::Update, Verb::Patch, Verb::Delete];
const CLOUD_WRITES: [&str; 5] = ["Create", "Delete", "Terminate", "Add", "Remove"];

impl Write {
    pub fn fault(&self, effect: FaultEffect) -> Fault {
        match self {
            Self::Cloud { action } => Fault::cloud_call(action, effect),
            Self::Api { verb, resource } => Fault::api_request(*verb, resource, effect),
        }
    }

    /// The resource whose watch tells the controller what came of this write.
    pub fn watched_resource(&self) -> &str {
        match self {
            Self::Cloud { .. } => "nodeclaims",
            Self::Api { resource, .. } => resource.split('/').next().unwrap_or(resource),
        }
    }

    /// It concerns a claim, a Node, a pod or an instance, and not a pool or a class.
    pub fn is_of_a_node(&self) -> bool {
        match self {
            Self::Cloud { action } => {
                ["CreateFleet", "TerminateInstances", "DeleteMessage"].contains(&&**action)
            }
            Self::Api { .. } => ["nodeclaims", "nodes", "pods"].contains(&self.watched_resource()),
        }
    }

    fn of(event: &Event) -> Option<Self> {
        match event {
            Event::CloudCall(call) if !call.dry_run && is_cloud_write(&call.action) => {
                Some(Self::Cloud { action: call.action.clone() })
            }
            Event::ApiWrite(write) => {
                Some(Self::Api { verb: write.verb, resource: write.resource.clone() })
            }
            _ => None,
        }
    }
}

fn verb_name(verb: Verb) -> String {
    format!("{verb:?}").to_lowercase()
}

fn is_cloud_write(action: &str) -> bool {
    CLOUD_WRITES.iter().any(|verb| action.starts_with(verb))
}

/// Every write in a history, in order. Faults are injected as a scenario starts, so counting starts there.
pub fn steps(history: &History) -> Vec<Step> {
    let mut counts = BTreeMap::<String, u32>::new();
    let events = history.records.iter().map(|record| &record.event);
    let events = events.skip_while(|event| !matches!(event, Event::Script(Script::Step(_))));
    let number = |write: Write| {
        let count = counts.entry(write.to_string()).or_default();
        *count += 1;
        (write, *count)
    };
    events.filter_map(Write::of).map(number).collect()
}

impl fmt::Display for Write {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cloud { action } => f.write_str(action),
            Self::Api { verb, resource } => write!(f, "{} {resource}", verb_name(*verb)),
        }
    }
}

impl From<Write> for String {
    fn from(write: Write) -> Self {
        write.to_string()
    }
}

impl TryFrom<String> for Write {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let found = match text.split_whitespace().collect::<Vec<_>>()[..] {
            [action] if is_cloud_write(action) => Some(Self::Cloud { action: action.to_owned() }),
            [verb, resource] => (VERBS.into_iter().find(|it| verb_name(*it) == verb))
                .map(|verb| Self::Api { verb, resource: resource.to_owned() }),
            _ => None,
        };
        found.ok_or_else(|| {
            format!(
                "{text:?} is no write; give one like `CreateFleet` or `patch nodeclaims/status`"
            )
        })
    }
}
