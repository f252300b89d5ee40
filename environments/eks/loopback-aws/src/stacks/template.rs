//! Reads the outline of a template, and refuses a request that CloudFormation would refuse.

use std::collections::{BTreeMap, BTreeSet};

use plumbline_fake_aws::wire::{ApiError, Params};
use serde::{Deserialize, de::IgnoredAny};
use serde_json::Value;
use serde_saphyr::Spanned;

use super::invalid;
use crate::Tags;

const MAX_BODY_BYTES: usize = 51_200;

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct TemplateBody {
    parameters: BTreeMap<String, IgnoredAny>,
    resources: BTreeMap<String, Declaration>,
    outputs: BTreeMap<String, IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Declaration {
    r#type: Spanned<String>,
    #[serde(default)]
    properties: Value,
}

#[derive(Clone)]
pub(crate) struct Resource {
    pub name: String,
    pub kind: String,
    /// The tags that a launch template declares for itself. References in them are not resolved.
    pub own_tags: Tags,
}

pub(crate) struct Template {
    /// In the order of the file, which stands in for the order of their dependencies.
    pub resources: Vec<Resource>,
    outputs: BTreeSet<String>,
}

impl Template {
    pub fn check(request: &Params) -> Result<Self, ApiError> {
        let body = request.required("TemplateBody")?;
        if body.len() > MAX_BODY_BYTES {
            return Err(invalid("The template body is too long"));
        }
        if body.contains("RoleName")
            && !request.texts("Capabilities").contains(&"CAPABILITY_NAMED_IAM")
        {
            return Err(ApiError::new(
                "InsufficientCapabilitiesException",
                "Requires CAPABILITY_NAMED_IAM",
            ));
        }
        let parsed: TemplateBody = serde_saphyr::from_str(body).map_err(invalid)?;
        let given = request.list("Parameters").into_iter();
        let given: BTreeSet<_> = given.filter_map(|it| it.text("ParameterKey")).collect();
        let declared = parsed.parameters.keys().map(String::as_str).collect();
        if let Some(name) = given.symmetric_difference(&declared).next() {
            return Err(invalid(format!(
                "Parameter {name} has no value or is not in the template"
            )));
        }
        let mut resources = Vec::from_iter(parsed.resources);
        resources.sort_by_key(|(_, declaration)| declaration.r#type.referenced.line());
        let resources = resources.into_iter().map(|(name, it)| Resource {
            name,
            own_tags: own_tags(&it.properties),
            kind: it.r#type.value,
        });
        Ok(Self { resources: resources.collect(), outputs: parsed.outputs.into_keys().collect() })
    }

    pub fn has_output(&self, key: &str) -> bool {
        self.outputs.contains(key)
    }
}

fn own_tags(properties: &Value) -> Tags {
    let tags = properties["TagSpecifications"][0]["Tags"].as_array().into_iter().flatten();
    tags.filter_map(|tag| Some((tag["Key"].as_str()?.into(), tag["Value"].as_str()?.into())))
        .collect()
}
