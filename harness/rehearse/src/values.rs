//! The controller's settings, from the values of its Helm chart.
//!
//! The chart names each variable after its key in `settings`, so no Helm and no chart is needed.

use std::{collections::BTreeMap, path::PathBuf};

use anyhow::Result;
use plumbline_evidence::is_public_setting;
use plumbline_settings::{parse_any_version, read_text};
use plumbline_steps::Assumptions;
use serde::Deserialize;
use serde_json::Value;

const GATES: &str = "FEATURE_GATES";
const QUEUE: &str = "INTERRUPTION_QUEUE";
/// Variables that start so say where the controller runs, which Plumbline decides.
const OURS: [&str; 11] = [
    "CLUSTER_",
    "DISABLE_LEADER_ELECTION",
    "DISABLE_WEBHOOK",
    "ENABLE_PROFILING",
    "HEALTH_PROBE_",
    "KARPENTER_SERVICE",
    "LEADER_ELECTION_",
    "LOG_",
    "MEMORY_LIMIT",
    "METRICS_",
    "WEBHOOK_",
];

#[derive(Debug, PartialEq)]
pub struct Values {
    pub variables: BTreeMap<String, String>,
    pub interruption_queue: bool,
    pub region: Option<String>,
    is_given: bool,
    /// The names of the variables that are not passed on.
    unused: Vec<String>,
}

/// A values file, also of a chart that has Karpenter's as a dependency, or a Flux HelmRelease.
#[derive(Default, Deserialize)]
#[serde(default)]
struct File {
    settings: Option<BTreeMap<String, Value>>,
    controller: Option<Controller>,
    karpenter: Option<Box<File>>,
    spec: Option<Box<File>>,
    values: Option<Box<File>>,
}

#[derive(Default, Deserialize)]
struct Controller {
    env: Option<Vec<Variable>>,
}

#[derive(Deserialize)]
struct Variable {
    name: String,
    #[serde(default)]
    value: Value,
}

impl Values {
    /// As for Helm, a later file wins.
    pub fn read(paths: &[PathBuf]) -> Result<Self> {
        let read = |path: &PathBuf| {
            Ok(parse_any_version::<Option<File>>(&read_text(path)?, &path.display().to_string())?)
        };
        let files = paths.iter().map(read).collect::<Result<Vec<_>>>()?;
        Ok(Self::of(files.into_iter().map(Option::unwrap_or_default).collect()))
    }

    fn of(files: Vec<File>) -> Self {
        let is_given = !files.is_empty();
        let (mut variables, mut gates, mut extra) = (BTreeMap::new(), BTreeMap::new(), Vec::new());
        for File { settings, controller, .. } in files.into_iter().map(File::innermost) {
            for (key, value) in settings.unwrap_or_default() {
                match (key.as_str(), value) {
                    ("featureGates", Value::Object(given)) => gates.extend(given),
                    (_, value) => drop(variables.insert(variable_name(&key), text(&value))),
                }
            }
            extra = controller.and_then(|it| it.env).unwrap_or(extra);
        }
        let gates = gates.iter().filter_map(|(name, value)| {
            let (first, rest) = name.split_at_checked(1)?;
            Some(format!("{}{rest}={}", first.to_uppercase(), text(value)?))
        });
        variables.insert(GATES.into(), Some(Vec::from_iter(gates).join(",")));
        let referring = extra.iter().filter(|it| it.value.is_null());
        let mut unused = Vec::from_iter(referring.map(|it| it.name.clone()));
        variables.extend(extra.into_iter().map(|it| (it.name, text(&it.value))));

        let set = variables
            .into_iter()
            .filter_map(|(name, value)| Some((name, value.filter(|it| !it.is_empty())?)));
        let mut variables = BTreeMap::from_iter(set);
        let interruption_queue =
            variables.remove(QUEUE).is_some() || unused.iter().any(|it| it == QUEUE) || !is_given;
        let region = variables
            .remove("AWS_REGION")
            .filter(|it| it.chars().all(|c| c.is_ascii_alphanumeric() || c == '-'));
        variables.retain(|name, _| !OURS.iter().any(|start| name.starts_with(start)));
        // A variable that the deployment would expand, such as `${BATCH}`, would only crash it.
        let is_usable = |name: &str, value: &str| {
            is_public_setting(name, value) && !value.contains(['$', '{', '\0'])
        };
        unused.extend(
            variables.extract_if(.., |name, value| !is_usable(name, value)).map(|(name, _)| name),
        );
        Self { variables, interruption_queue, region, is_given, unused }
    }

    pub fn describe(&self, assumptions: &mut Assumptions) {
        let settings =
            Vec::from_iter(self.variables.iter().map(|(name, value)| format!("{name}={value}")));
        let settings =
            if settings.is_empty() { "its default settings".into() } else { settings.join(" ") };
        let queue = if self.interruption_queue { "an" } else { "no" };
        let source = if self.is_given { "By the Helm values" } else { "With no --values" };
        assumptions.made_up.push(format!(
            "{source}, the controller runs with {settings}, and {queue} interruption queue."
        ));
        assumptions.make_up("Of the Helm values, these are not passed on: {}.", &self.unused);
    }
}

impl File {
    fn innermost(self) -> Self {
        match self {
            Self { settings: None, controller: None, karpenter, spec, values } => {
                karpenter.or(spec).or(values).map_or_else(Self::default, |inner| inner.innermost())
            }
            own => own,
        }
    }
}

fn text(value: &Value) -> Option<String> {
    match value {
        Value::Null => None,
        Value::String(text) => Some(text.clone()),
        other => Some(other.to_string()),
    }
}

/// `ignoreDRARequests` is `IGNORE_DRA_REQUESTS`, and `reservedENIs` is `RESERVED_ENIS`.
fn variable_name(key: &str) -> String {
    let letters = Vec::from_iter(key.chars());
    let starts_a_word = |index: usize| {
        let goes_on = matches!(letters[index + 1..], [next, _, ..] if next.is_lowercase());
        index > 0 && letters[index].is_uppercase() && (letters[index - 1].is_lowercase() || goes_on)
    };
    let spelt = letters.iter().enumerate().map(|(index, letter)| {
        format!("{}{}", if starts_a_word(index) { "_" } else { "" }, letter.to_uppercase())
    });
    spelt.collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn values(files: &[&str]) -> Values {
        Values::of(files.iter().map(|text| parse_any_version(text, "values").unwrap()).collect())
    }

    #[test]
    fn settings_become_the_charts_variables_and_a_later_file_wins() {
        let found = values(&[
            "settings: {clusterName: prod, reservedENIs: 1, ignoreDRARequests: false, isolatedVPC: true,
               batchIdleDuration: 5s, featureGates: {nodeRepair: true, spotToSpotConsolidation: true}}",
            "karpenter:
               settings: {batchIdleDuration: 2s, interruptionQueue: q, featureGates: {nodeRepair: false}}
               controller: {env: [{name: AWS_REGION, value: eu-west-1}, {name: TOKEN, value: hunter22}]}",
        ]);
        let expected = json!({
            "BATCH_IDLE_DURATION": "2s",
            "FEATURE_GATES": "NodeRepair=false,SpotToSpotConsolidation=true",
            "IGNORE_DRA_REQUESTS": "false",
            "ISOLATED_VPC": "true",
            "RESERVED_ENIS": "1",
        });
        assert_eq!(json!(found.variables), expected);
        assert_eq!((found.interruption_queue, found.region.as_deref()), (true, Some("eu-west-1")));
        assert_eq!(found.unused, ["TOKEN"]);
    }

    #[test]
    fn values_without_a_queue_mean_none_and_no_values_mean_one() {
        assert!(!values(&["settings: {interruptionQueue: ''}"]).interruption_queue);
        assert!(values(&[]).interruption_queue);
    }
}
