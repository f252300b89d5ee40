//! Finds the private names in objects and in text.

use serde_json::Value;

use super::{Anonymizer, LABEL_MAPS, is_account, pattern, vocabulary};

/// The fields whose values a user chose, wherever they stand.
const NAME_FIELDS: [&str; 18] = [
    "name",
    "namespace",
    "namespaces",
    "nodeName",
    "providerID",
    "role",
    "instanceProfile",
    "owner",
    "ownerID",
    "priorityClassName",
    "claimName",
    "storageClassName",
    "persistentVolumeName",
    "topologyKey",
    "kmsKeyID",
    "ssmParameter",
    "finalizers",
    "resourceClaimName",
];
/// The controller's variables that hold names.
const NAMING_SETTINGS: [&str; 3] = ["CLUSTER_NAME", "CLUSTER_ENDPOINT", "INTERRUPTION_QUEUE"];

impl Anonymizer {
    pub fn learn_object(&mut self, value: &Value) {
        match value {
            Value::String(text) => self.learn_text(text),
            Value::Array(items) => items.iter().for_each(|item| self.learn_object(item)),
            Value::Object(members) => {
                // A requirement, a taint or a toleration.
                if let Some(key) = value["key"].as_str() {
                    self.learn_label(key, texts(&value["values"]).chain(texts(&value["value"])));
                }
                if let Some((registry, _)) =
                    value["image"].as_str().and_then(|it| it.rsplit_once(':'))
                {
                    self.learn_name(registry.split(['@', ':']).next().unwrap_or_default());
                }
                for (key, member) in members {
                    match member {
                        Value::Object(labels) if LABEL_MAPS.contains(&key.as_str()) => {
                            labels.iter().for_each(|(key, it)| self.learn_label(key, texts(it)));
                        }
                        _ if NAME_FIELDS.contains(&key.as_str()) => {
                            texts(member).for_each(|name| self.learn_name(name));
                        }
                        _ => self.learn_object(member),
                    }
                }
            }
            _ => {}
        }
    }

    /// From the controller's pod, whose variables are not themselves collected.
    pub fn learn_settings(&mut self, pod: &Value) {
        let containers = pod["spec"]["containers"].as_array().into_iter().flatten();
        for variable in containers.filter_map(|it| it["env"].as_array()).flatten() {
            if NAMING_SETTINGS.iter().any(|name| variable["name"] == *name) {
                texts(&variable["value"]).for_each(|name| self.learn_name(name));
            }
        }
    }

    /// A log and a message also name what has since been deleted, and what is in AWS.
    pub fn learn_text(&mut self, text: &str) {
        if !text.contains([':', '=', '"', ' ']) {
            return;
        }
        let names = pattern!(
            // `"name":"a"`, `Pod=a/b` and `nodepool "a"`
            r"(?i-u:\b(?:name|namespace|pods?|pdbs?|poddisruptionbudget|nodepools?|provisioner|nodeclaims?",
            r"|machine|nodes?|(?:ec2)?nodeclass|persistentvolume(?:claim)?|storageclass|daemonset|cluster",
            r#"|queue|role|(?:instance-?)?profile))(?:\\*":\s?\[?\\*"|=\[?\\*"?| \\*")([\w./, -]*\w)"#,
            r"|arn:aws[\w-]*:[\w-]*:[\w-]*:([\w:/+=.@-]+)",
            r"|https?://([\w./-]+)",
            r"|lookup ([\w.-]+)",
            // A requirement, as in `team In [a b]`.
            r"|([\w./-]+ (?:In|NotIn) \[[\w. -]*)",
        );
        for found in names.captures_iter(text) {
            match (found.get(5), found.iter().skip(1).flatten().next()) {
                (Some(requirement), _) => {
                    let mut words = requirement.as_str().split([' ', '[']);
                    let key = words.next().unwrap_or_default();
                    self.learn_label(key, words.skip(1));
                }
                // Prose can follow a list of names.
                (None, Some(list)) => (list.as_str().split(", "))
                    .for_each(|name| self.learn_name(name.split(' ').next().unwrap_or_default())),
                (None, None) => {}
            }
        }
    }

    fn learn_label<'a>(&mut self, key: &str, values: impl Iterator<Item = &'a str>) {
        if !vocabulary::is_public_domain(key) {
            self.learn_name(key);
        } else if let Some(cluster) = key.strip_prefix("kubernetes.io/cluster/") {
            self.learn_name(cluster);
        }
        for value in values {
            match vocabulary::has_public_values(key) && !is_account(value) {
                true => _ = self.public.insert(value.into()),
                false => self.learn_name(value),
            }
        }
    }
}

/// A string, or those of a list.
fn texts(value: &Value) -> impl Iterator<Item = &str> {
    let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    items.iter().filter_map(Value::as_str)
}
