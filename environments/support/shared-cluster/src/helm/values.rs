use std::time::Duration;

use plumbline_history::Version;
use serde_json::{Value, json};

use super::ChartSettings;

/// A chart and all that it is given.
pub struct Installation<'a> {
    pub settings: &'a ChartSettings,
    pub version: Option<Version>,
    /// The environment's own values, which the user's are laid over.
    pub values: Value,
    /// Added to `controller.env`, where they win over the values.
    pub variables: &'a [(String, String)],
    /// How long the pods may take to turn Ready.
    pub timeout: Duration,
}

/// Helm would replace these lists, and so drop what the environment put in them.
const JOINED_LISTS: [&str; 3] = ["env", "extraVolumes", "extraVolumeMounts"];

impl Installation<'_> {
    pub(super) fn merged_values(&self) -> Value {
        let mut values = json!({});
        merge(&mut values, &self.values);
        merge(&mut values, &Value::Object(self.settings.values.clone()));
        if let Some(image) = &self.settings.image {
            merge(&mut values, &json!({"controller": {"image": image_values(image)}}));
        }
        for (name, value) in self.variables {
            merge(&mut values, &json!({"controller": {"env": [{"name": name, "value": value}]}}));
        }
        values
    }
}

fn merge(base: &mut Value, over: &Value) {
    let (Some(fields), Some(over_fields)) = (base.as_object_mut(), over.as_object()) else {
        return *base = over.clone();
    };
    for (key, over) in over_fields {
        match (fields.entry(key).or_insert(Value::Null), over) {
            (Value::Array(items), Value::Array(more)) if JOINED_LISTS.contains(&key.as_str()) => {
                items.retain(|item| more.iter().all(|other| other["name"] != item["name"]));
                items.extend(more.iter().cloned());
            }
            (base, over) => merge(base, over),
        }
    }
}

/// The chart's own digest would win over another tag, so a tag clears it.
pub(super) fn image_values(image: &str) -> Value {
    let (name, digest) = image.split_once('@').unwrap_or((image, ""));
    match name.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')) {
        Some((repository, tag)) => json!({"repository": repository, "tag": tag, "digest": digest}),
        None if digest.is_empty() => json!({"repository": name}),
        None => json!({"repository": name, "digest": digest}),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_users_values_win_and_variables_of_all_three_origins_arrive() {
        let variable = |name: &str, value: &str| json!({"name": name, "value": value});
        let users = json!({"replicas": 3, "controller": {"env": [variable("B", "user")]}});
        let values = users.as_object().unwrap().clone();
        let installation = Installation {
            settings: &ChartSettings { values, ..ChartSettings::default() },
            version: None,
            values: json!({
                "replicas": 1,
                "settings": {"clusterName": "c"},
                "controller": {"env": [variable("A", "ours"), variable("C", "ours")]},
            }),
            variables: &[("C".into(), "flag".into())],
            timeout: Duration::ZERO,
        };
        let env = [variable("A", "ours"), variable("B", "user"), variable("C", "flag")];
        assert_eq!(
            installation.merged_values(),
            json!({"replicas": 3, "settings": {"clusterName": "c"}, "controller": {"env": env}})
        );
    }

    #[test]
    fn an_image_with_a_tag_drops_the_charts_digest_and_a_bare_mirror_keeps_it() {
        assert_eq!(
            image_values("host:5000/k:dev"),
            json!({"repository": "host:5000/k", "tag": "dev", "digest": ""})
        );
        assert_eq!(image_values("host:5000/k"), json!({"repository": "host:5000/k"}));
        assert_eq!(image_values("k@sha256:ab"), json!({"repository": "k", "digest": "sha256:ab"}));
    }
}
