//! What a release must meet, as its owner writes it.

use std::{collections::BTreeMap, fmt, path::Path};

use jiff::civil::Date;
use plumbline_settings::{Duration, FormatVersion, SettingsError, suggestion};
use serde::{Deserialize, de::IgnoredAny};
use wildmatch::WildMatch;

use super::Block;
use crate::Phase;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Policy {
    #[serde(rename = "version")]
    _version: FormatVersion,
    /// When empty, every scenario that the run did not skip.
    pub(super) require: Required,
    pub(super) outcomes: Outcomes,
    pub(super) dropped_scenarios: Dropped,
    pub(super) limits: Vec<Limit>,
    pub(super) downtime: Vec<DowntimeLimit>,
    pub(super) regression: Regression,
    pub(super) waivers: Vec<Waiver>,
}

impl Policy {
    /// Refuses a file with no key, since a failed download or template leaves one.
    pub fn read(path: &Path) -> Result<Self, SettingsError> {
        let (text, file) = (plumbline_settings::read_text(path)?, path.display().to_string());
        let keys = plumbline_settings::parse::<Option<BTreeMap<String, IgnoredAny>>>(&text, &file);
        if keys.is_ok_and(|keys| keys.is_none_or(|keys| keys.is_empty())) {
            let problem = "the policy is empty; restore it, or write `version: 1` for the defaults";
            return Err(SettingsError::Mistake { file, place: None, problem: problem.into() });
        }
        plumbline_settings::parse(&text, &file)
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Required {
    pub profiles: Vec<String>,
    pub scenarios: Vec<Pattern>,
}

/// What a violated outcome does. A violated promise or a leak always blocks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Outcomes {
    #[default]
    Block,
    Warn,
}

/// What a scenario does that ran in a baseline, and not in this run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Dropped {
    #[default]
    Block,
    Warn,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Limit {
    pub phase: Phase,
    #[serde(default)]
    pub percentile: Percentile,
    pub max: Duration,
    pub scenario: Option<Pattern>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct DowntimeLimit {
    pub scenario: Pattern,
    pub max: Duration,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Regression {
    pub phases: Scope,
    /// A slowdown must exceed this share, and `ignore_below`.
    pub tolerance: Percent,
    pub ignore_below: Duration,
    pub too_few_samples: TooFewSamples,
}

impl Default for Regression {
    fn default() -> Self {
        Self {
            phases: Scope::All,
            tolerance: Percent(15.0),
            ignore_below: Duration(std::time::Duration::from_millis(100)),
            too_few_samples: TooFewSamples::Warn,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Scope {
    All,
    /// Only phases that are the controller's own time.
    Controller,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum TooFewSamples {
    Warn,
    Block,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Percent(pub f64);

impl TryFrom<String> for Percent {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let number = text.strip_suffix('%').and_then(|number| number.trim().parse::<f64>().ok());
        let number = number.filter(|number| number.is_finite() && *number >= 0.0);
        number.map(Self).ok_or(format!("`{text}` is not a percentage; write one like `15%`"))
    }
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Percentile(pub usize);

impl Default for Percentile {
    fn default() -> Self {
        Self(90)
    }
}

impl TryFrom<String> for Percentile {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        match text.strip_prefix('p').unwrap_or(&text).parse() {
            Ok(percent @ 1..=100) => Ok(Self(percent)),
            _ => Err(format!("`{text}` is not a percentile; write a whole number from 1 to 100")),
        }
    }
}

/// A scenario's name, in which `*` stands for any text.
#[derive(Clone, Debug, Deserialize)]
#[serde(transparent)]
pub(super) struct Pattern(pub String);

impl Pattern {
    pub fn matches(&self, scenario: &str) -> bool {
        WildMatch::new(&self.0).matches(scenario)
    }
}

/// Lifts the blocks that match all that it names.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "WrittenWaiver")]
pub(super) struct Waiver(WrittenWaiver);

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenWaiver {
    invariant: Option<InvariantName>,
    scenario: Option<Pattern>,
    phase: Option<Phase>,
    reason: Reason,
    expires: Expiry,
}

impl TryFrom<WrittenWaiver> for Waiver {
    type Error = &'static str;

    fn try_from(written: WrittenWaiver) -> Result<Self, Self::Error> {
        match (&written.invariant, &written.scenario, &written.phase) {
            (None, None, None) => {
                Err("this waiver names nothing; add `invariant`, `scenario` or `phase`")
            }
            (Some(_), _, Some(_)) => {
                Err("no block has both an invariant and a phase; write two waivers")
            }
            _ => Ok(Self(written)),
        }
    }
}

impl Waiver {
    pub fn covers(&self, block: &Block) -> bool {
        let WrittenWaiver { invariant, scenario, phase, .. } = &self.0;
        let is_its_scenario =
            |pattern: &Pattern| block.scenario.as_ref().is_some_and(|name| pattern.matches(name));
        invariant.as_ref().is_none_or(|name| block.invariant.as_ref() == Some(&name.0))
            && scenario.as_ref().is_none_or(is_its_scenario)
            && phase.is_none_or(|phase| block.phase == Some(phase))
    }

    pub fn reason(&self) -> &str {
        &self.0.reason.0
    }

    /// The last day on which it applies.
    pub fn expires(&self) -> Date {
        self.0.expires.0
    }
}

impl fmt::Display for Waiver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let WrittenWaiver { invariant, scenario, phase, .. } = &self.0;
        let named = [
            invariant.as_ref().map(|name| &*name.0),
            phase.map(Phase::name),
            scenario.as_ref().map(|name| &*name.0),
        ];
        write!(f, "the waiver for {}", named.into_iter().flatten().collect::<Vec<_>>().join(" in "))
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
struct InvariantName(String);

impl TryFrom<String> for InvariantName {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        let known = || plumbline_invariants::all().iter().map(|invariant| invariant.name);
        if known().any(|known| known == name) {
            return Ok(Self(name));
        }
        Err(format!("unknown invariant `{name}`; {}", suggestion(&name, known())))
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
struct Reason(String);

impl TryFrom<String> for Reason {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        match text.trim() {
            "" => Err("a waiver needs a reason; say why the release may go ahead"),
            reason => Ok(Self(reason.into())),
        }
    }
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "String")]
struct Expiry(Date);

impl TryFrom<String> for Expiry {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
            .map(Self)
            .map_err(|_| format!("`{text}` is not a date; write one like 2027-03-31"))
    }
}
