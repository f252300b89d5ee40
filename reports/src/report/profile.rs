use std::collections::{BTreeMap, BTreeSet};

use plumbline_history::ScenarioInfo;
use plumbline_invariants::Verdict;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{ScenarioReport, verdicts_by_name};

/// How the scenarios of one profile fared. A repeated scenario counts once, at its worst.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ProfileReport {
    pub name: String,
    pub result: ProfileResult,
    pub held: Vec<String>,
    /// Violated, in error or inconclusive.
    pub not_held: Vec<String>,
    pub skipped: Vec<String>,
    /// In the profile, but not in the run.
    pub missing: Vec<String>,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ProfileResult {
    /// Every scenario of the profile ran and held.
    Passed,
    /// Those that ran held, but some were skipped or left out.
    Partial,
    /// None was violated, but some gave no answer.
    Inconclusive,
    Failed,
}

impl ProfileResult {
    pub(crate) fn name(self) -> &'static str {
        self.into()
    }
}

impl ProfileReport {
    /// One for each profile that has a scenario in the run.
    pub(super) fn all(
        scenarios: &[ScenarioReport],
        catalogue: Option<&[ScenarioInfo]>,
    ) -> Vec<Self> {
        let names: BTreeSet<_> = scenarios.iter().flat_map(|scenario| &scenario.profiles).collect();
        let report = |name: &String| {
            let members = scenarios.iter().filter(|scenario| scenario.profiles.contains(name));
            Self::of(name, &verdicts_by_name(members), catalogue)
        };
        names.into_iter().map(report).collect()
    }

    fn of(
        name: &String,
        verdicts: &BTreeMap<&str, Verdict>,
        catalogue: Option<&[ScenarioInfo]>,
    ) -> Self {
        let named = |wanted: fn(Verdict) -> bool| -> Vec<String> {
            let chosen = verdicts.iter().filter(|(_, verdict)| wanted(**verdict));
            chosen.map(|(name, _)| name.to_string()).collect()
        };
        let skipped = named(|verdict| verdict == Verdict::Skipped);
        let missing: Vec<_> = (catalogue.unwrap_or_default().iter())
            .filter(|info| info.profiles.contains(name) && !verdicts.contains_key(&*info.name))
            .map(|info| info.name.clone())
            .collect();
        let is_whole = catalogue.is_some() && skipped.is_empty() && missing.is_empty();
        let result = match verdicts.values().max() {
            Some(Verdict::Violated) => ProfileResult::Failed,
            Some(Verdict::Error | Verdict::Inconclusive) => ProfileResult::Inconclusive,
            _ if is_whole => ProfileResult::Passed,
            _ => ProfileResult::Partial,
        };
        let held = named(|verdict| verdict == Verdict::Held);
        let not_held = named(|verdict| verdict > Verdict::Held);
        Self { name: name.clone(), result, held, not_held, skipped, missing }
    }

    /// Such as `3 of 5 held, 2 skipped`.
    pub(crate) fn tally(&self) -> String {
        let (held, skipped, missing) = (self.held.len(), self.skipped.len(), self.missing.len());
        let mut tally =
            format!("{held} of {} held", held + self.not_held.len() + skipped + missing);
        for (count, what) in [(skipped, "skipped"), (missing, "not run")] {
            if count > 0 {
                tally += &format!(", {count} {what}");
            }
        }
        tally
    }
}
