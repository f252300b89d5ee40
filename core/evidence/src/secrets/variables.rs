//! The values of the controller's variables, which can be anything and so have no shape to look for.

use std::{
    collections::BTreeSet,
    ops::Range,
    sync::{PoisonError, RwLock},
};

use super::{MASK, patterns};

/// Every variable of `website/content/en/preview/reference/settings.md` in the AWS provider, from
/// v1.0.0 to v1.14.1.
const DOCUMENTED_SETTINGS: [&str; 37] = [
    "AMI_REFRESH_INTERVAL",
    "BATCH_IDLE_DURATION",
    "BATCH_MAX_DURATION",
    "CLUSTER_CA_BUNDLE",
    "CLUSTER_ENDPOINT",
    "CLUSTER_NAME",
    "CPU_REQUESTS",
    "DISABLE_CLUSTER_STATE_OBSERVABILITY",
    "DISABLE_CONTROLLER_WARMUP",
    "DISABLE_DRY_RUN",
    "DISABLE_LEADER_ELECTION",
    "DISABLE_WEBHOOK",
    "EKS_CONTROL_PLANE",
    "ENABLE_PROFILING",
    "ENABLE_ZONAL_SHIFT",
    "FEATURE_GATES",
    "HEALTH_PROBE_PORT",
    "IGNORE_DRA_REQUESTS",
    "INTERRUPTION_QUEUE",
    "ISOLATED_VPC",
    "KARPENTER_SERVICE",
    "KUBE_CLIENT_BURST",
    "KUBE_CLIENT_QPS",
    "LEADER_ELECTION_NAME",
    "LEADER_ELECTION_NAMESPACE",
    "LOG_ERROR_OUTPUT_PATHS",
    "LOG_LEVEL",
    "LOG_OUTPUT_PATHS",
    "MEMORY_LIMIT",
    "METRICS_PORT",
    "MIN_VALUES_POLICY",
    "PREFERENCE_POLICY",
    "RESERVED_ENIS",
    "SUBNET_REFRESH_INTERVAL",
    "VM_MEMORY_OVERHEAD_PERCENT",
    "WEBHOOK_METRICS_PORT",
    "WEBHOOK_PORT",
];

/// No secret, since every log has them. They include the phrases that invariants look for, which
/// masking must leave whole.
const COMMON_TEXT: [&str; 10] = [
    "true false null debug DEBUG info INFO warn WARN error ERROR default redacted",
    "Plumbline plumbline Karpenter karpenter.sh karpenter.k8s.aws",
    "Reconciler error",
    "would schedule",
    "is nominated",
    "nodeclaim/",
    "spec is immutable",
    "no new finalizers can be added",
    "doesn't contain both a node and a nodeclaim",
    "does not have an associated node",
];

/// A shorter value is masked only after its variable's name.
const SHORTEST_WORD: usize = 4;
/// A shorter value is masked only as a whole word.
const SHORTEST_ANYWHERE: usize = 8;
/// A part of a value that is this long could be a key even without a digit.
const LONG_PART: usize = 16;
const SEPARATORS: [&str; 7] = ["=", ": ", "=\"", ": \"", "\":\"", "\": \"", "\",\"value\":\""];

/// A secret is one for the whole process, so no writer has to be handed the list.
static SECRETS: RwLock<BTreeSet<Secret>> = RwLock::new(BTreeSet::new());

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Secret {
    /// The text to look for.
    text: String,
    /// How many bytes at its start are the variable's name, and stay.
    kept: usize,
}

/// Whether a report may show this variable's value.
#[doc(hidden)]
pub fn is_public_setting(name: &str, value: &str) -> bool {
    DOCUMENTED_SETTINGS.contains(&name) && patterns::mask(value.to_owned()) == value
}

/// From now on all scrubbed text is without this value, unless it is a public setting's.
#[doc(hidden)]
pub fn mask_variable(name: &str, value: &str) {
    let value = value.trim();
    if value.is_empty() || is_public_setting(name, value) {
        return;
    }
    let named = SEPARATORS.map(|separator| Secret {
        text: format!("{name}{separator}{value}"),
        kept: name.len() + separator.len(),
    });
    let is_distinct = |text: &String| {
        text.len() >= SHORTEST_WORD && !COMMON_TEXT.iter().any(|common| common.contains(&**text))
    };
    let alone = spellings(value).filter(is_distinct).map(|text| Secret { text, kept: 0 });
    SECRETS.write().unwrap_or_else(PoisonError::into_inner).extend(alone.chain(named));
}

/// A log can hold a value in quotes, a line at a time, or only the key within a header or a URL.
fn spellings(value: &str) -> impl Iterator<Item = String> {
    let quoted = serde_json::Value::from(value).to_string();
    let escaped = quoted[1..quoted.len() - 1].to_owned();
    let parts = value.split(|c: char| c.is_whitespace() || "/:@?&=,;\"'<>".contains(c));
    let could_be_a_key = |part: &&str| match part.contains(|c: char| c.is_ascii_digit()) {
        true => part.len() >= SHORTEST_ANYWHERE,
        false => part.len() >= LONG_PART,
    };
    let lines = value.lines().map(str::trim);
    lines.chain(parts.filter(could_be_a_key)).map(str::to_owned).chain([escaped])
}

pub(super) fn mask(text: &str) -> String {
    let secrets = SECRETS.read().unwrap_or_else(PoisonError::into_inner);
    let mut places: Vec<_> = secrets.iter().flat_map(|secret| secret.places_in(text)).collect();
    places.sort_by_key(|place| place.start);
    let (mut clean, mut done) = (String::with_capacity(text.len()), 0);
    for place in places {
        if place.start >= done {
            clean.extend([&text[done..place.start], MASK]);
        }
        done = done.max(place.end);
    }
    clean + &text[done..]
}

impl Secret {
    fn places_in(&self, text: &str) -> impl Iterator<Item = Range<usize>> {
        let is_anywhere = self.text.len() - self.kept >= SHORTEST_ANYWHERE;
        text.match_indices(self.text.as_str()).filter_map(move |(start, found)| {
            let end = start + found.len();
            let is_within_a_word = text[..start].ends_with(char::is_alphanumeric)
                || text[end..].starts_with(char::is_alphanumeric);
            (is_anywhere || !is_within_a_word).then_some(start + self.kept..end)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::redact;

    #[test]
    fn a_value_is_masked_whole_quoted_line_by_line_and_in_part() {
        mask_variable("HOOK", "https://hook.test/T01/aB3dE5gH7");
        mask_variable("HEADER", "Custom zYx9wVu8tS");
        mask_variable("QUOTE", r#"qq"zz\yy"#);
        mask_variable("LINES", "first half\nsecond half");
        for (text, expected) in [
            ("Post https://hook.test/T01/aB3dE5gH7: EOF", "Post [redacted]: EOF"),
            ("404 for %2FaB3dE5gH7", "404 for %2F[redacted]"),
            ("refused zYx9wVu8tS", "refused [redacted]"),
            (r#"{"a":"qq\"zz\\yy"}"#, r#"{"a":"[redacted]"}"#),
            ("> second half", "> [redacted]"),
        ] {
            assert_eq!(redact(text), expected);
        }
    }

    #[test]
    fn a_short_or_common_value_leaves_other_text_whole() {
        for (name, value) in [("PIN", "1"), ("FLAG", "true"), ("WORD", "quok"), ("NONE", "")] {
            mask_variable(name, value);
        }
        let text = r#"1 quokka, "ok":true, SPIN=1, PIN=12, NONE="#;
        assert_eq!(redact(text), text);
        assert_eq!(
            redact(r#"PIN=1 {"FLAG":"true"} a quok"#),
            r#"PIN=[redacted] {"FLAG":"[redacted]"} a [redacted]"#
        );
    }

    #[test]
    fn only_a_documented_setting_without_a_credential_is_public() {
        assert!(is_public_setting("BATCH_IDLE_DURATION", "5s"));
        assert!(!is_public_setting("CLUSTER_ENDPOINT", "https://me:pw@a.test"));
        assert!(!is_public_setting("DB_PASS", "5s"));
        mask_variable("PREFERENCE_POLICY", "Ignore");
        assert_eq!(redact("policy Ignore"), "policy Ignore");
    }
}
