//! A controller's environment variables, as a history's header may hold them.

use std::collections::BTreeMap;

use plumbline_history::{ControllerConfig, Version};

use crate::is_public_setting;

/// Each with the first release that has it on unless told otherwise.
const GATES_ON_BY_DEFAULT: [(&str, Version); 1] = [("ReservedCapacity", Version::new(1, 6, 0))];

/// Of two variables with one name the later counts. Absent if the feature gates cannot be read.
#[doc(hidden)]
pub fn controller_config(
    variables: impl IntoIterator<Item = (String, String)>,
    release: Option<Version>,
) -> Option<ControllerConfig> {
    let mut settings = BTreeMap::new();
    settings.extend(variables);
    let given = settings.remove("FEATURE_GATES").unwrap_or_default();
    settings.retain(|name, value| is_public_setting(name, value));

    let defaults = (GATES_ON_BY_DEFAULT.into_iter())
        .filter(|(_, since)| release.is_some_and(|it| it >= *since))
        .map(|(gate, _)| Some((gate.to_owned(), true)));
    let given = given.split(',').filter(|entry| !entry.is_empty()).map(feature_gate);
    let feature_gates = defaults.chain(given).collect::<Option<_>>()?;
    Some(ControllerConfig { feature_gates, settings })
}

/// `Name=true`, with the spellings of Go's `ParseBool`.
fn feature_gate(entry: &str) -> Option<(String, bool)> {
    let (name, value) = entry.split_once('=')?;
    let is_on = match value.trim() {
        "1" | "t" | "T" | "true" | "True" | "TRUE" => true,
        "0" | "f" | "F" | "false" | "False" | "FALSE" => false,
        _ => return None,
    };
    Some((name.trim().to_owned(), is_on))
}
