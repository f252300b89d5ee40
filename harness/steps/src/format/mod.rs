//! What a scenario file says. The comments on its types are the descriptions in its JSON Schema.

mod condition;
mod fault;
mod load;
mod name;
mod step;

use std::path::PathBuf;

use plumbline_settings::{Duration, Spanned};
use schemars::{JsonSchema, generate::SchemaSettings};
use serde::Deserialize;

pub use self::step::Step;
pub(crate) use self::{
    condition::{Condition, NodeFilter},
    name::{Name, Role},
    step::NoticeKind,
};

/// Format 1 is a plan of faults.
pub const FORMAT_VERSION: u32 = 2;

/// A scenario: manifests, steps and expectations. Every invariant judges it.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[schemars(title = "Plumbline scenario file")]
pub struct ScenarioFile {
    #[schemars(extend("const" = FORMAT_VERSION))]
    version: u32,
    /// What it shows, in a sentence.
    #[serde(default)]
    summary: String,
    /// It needs a real Karpenter of this release or a later one, such as `1.7.0`.
    #[schemars(with = "Option<String>")]
    karpenter: Option<Spanned<String>>,
    /// Feature gates to switch on, such as `NodeRepair`.
    #[serde(default)]
    feature_gates: Vec<String>,
    /// Files or folders with a cluster to start from, as `rehearse` does. Names and namespaces then stay as they are, and only the local environment can serve it.
    #[serde(default)]
    start_from: Vec<PathBuf>,
    /// Leave startup taints on the nodes. Otherwise they are lifted, as an agent would.
    #[serde(default)]
    keep_startup_taints: bool,
    /// How long one `settle` may take. The default is 30m.
    #[schemars(with = "Option<String>")]
    timeout: Option<Duration>,
    #[schemars(with = "Vec<Step>")]
    steps: Vec<Spanned<Step>>,
    /// The scenario is inconclusive unless each of these invariants had something to judge.
    #[serde(default)]
    #[schemars(with = "Vec<String>", !default)]
    exercises: Vec<Spanned<String>>,
    /// Outcomes that it breaks on purpose. It holds only if they do break.
    #[serde(default)]
    #[schemars(with = "Vec<String>", !default)]
    breaks: Vec<Spanned<String>>,
}

impl ScenarioFile {
    pub fn schema() -> String {
        let generator = SchemaSettings::draft07().into_generator();
        format!("{:#}\n", generator.into_root_schema_for::<Self>().as_value())
    }
}
