use anyhow::{Context, Result};
use plumbline_history::{ControllerConfig, Version};
use plumbline_world::ControllerSettings;
use serde_json::Value;

/// The controller's container, as a chart has it.
#[derive(Clone, Debug)]
pub struct ControllerContainer {
    pub image: String,
    /// In their order. One that refers to something else has no value here.
    pub(super) variables: Vec<(String, Option<String>)>,
    /// It has arguments, or takes variables from elsewhere in bulk.
    has_other_settings: bool,
}

impl ControllerContainer {
    pub fn in_manifests(manifests: &str) -> Result<Vec<Self>> {
        let documents: Vec<Value> =
            serde_saphyr::from_multiple(manifests).context("the chart does not render as YAML")?;
        let containers = documents.iter().filter_map(|it| it.pointer(&Self::pointer_in(it)?));
        Ok(containers.map(Self::read).collect())
    }

    /// Where it is in a Deployment, if that is the controller's.
    pub(super) fn pointer_in(deployment: &Value) -> Option<String> {
        let pod = &deployment["spec"]["template"];
        let mut containers = pod["spec"]["containers"].as_array()?.iter();
        let index = containers.position(|container| container["name"] == "controller")?;
        (pod["metadata"]["labels"]["app.kubernetes.io/name"] == "karpenter")
            .then(|| format!("/spec/template/spec/containers/{index}"))
    }

    pub(super) fn read(container: &Value) -> Self {
        let list = |key| container[key].as_array().into_iter().flatten();
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let variable =
            |it: &Value| (text(&it["name"]), it["valueFrom"].is_null().then(|| text(&it["value"])));
        Self {
            image: text(&container["image"]),
            variables: list("env").map(variable).collect(),
            has_other_settings: ["command", "args", "envFrom"].into_iter().flat_map(list).count()
                > 0,
        }
    }

    pub(super) fn plain_variables(&self) -> Vec<(String, String)> {
        self.variables
            .iter()
            .filter_map(|(name, value)| Some((name.clone(), value.clone()?)))
            .collect()
    }

    /// See [`plumbline_world::Environment::controller_config`].
    pub fn config(
        &self,
        scenario: &ControllerSettings,
        release: Option<Version>,
    ) -> Option<ControllerConfig> {
        let hides_gates = self.variables.contains(&("FEATURE_GATES".into(), None));
        // An older release brings a chart of its own.
        if self.has_other_settings || hides_gates || scenario.starts_older {
            return None;
        }
        let installed = self.plain_variables();
        let added = scenario.variables_after(&installed);
        plumbline_evidence::controller_config([installed, added].concat(), release)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_scenarios_gates_go_over_the_charts_unless_those_cannot_be_seen() {
        let gates = json!({"name": "FEATURE_GATES", "value": "NodeRepair=false,NodeOverlay=true"});
        let queue = json!({"name": "INTERRUPTION_QUEUE", "value": "queue"});
        let scenario = ControllerSettings {
            feature_gates: &["NodeRepair"],
            interruption_queue: false,
            ..ControllerSettings::DEFAULT
        };
        let config = |container| ControllerContainer::read(&container).config(&scenario, None);

        let known =
            config(json!({"env": [gates, queue, {"name": "TOKEN", "value": "secret"}]})).unwrap();
        assert_eq!(json!(known.feature_gates), json!({"NodeOverlay": true, "NodeRepair": true}));
        assert_eq!(json!(known.settings), json!({"INTERRUPTION_QUEUE": ""}));
        assert_eq!(config(json!({"env": [gates], "envFrom": [{}]})), None);
        assert_eq!(config(json!({"env": [{"name": "FEATURE_GATES", "valueFrom": {}}]})), None);
    }
}
