//! Lenient access to a manifest, in which a field can be missing, null, or unquoted by an editor.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

pub trait Lenient {
    /// A scalar as text. An empty one counts as missing.
    fn text(&self) -> Option<String>;
    fn items(&self) -> &[Value];
    fn texts(&self) -> BTreeMap<String, String>;
    fn time(&self) -> Option<Timestamp>;
    /// Absent for `Never`.
    fn duration(&self) -> Option<SignedDuration>;
    fn number<N: std::str::FromStr>(&self) -> Option<N>;

    fn text_or_empty(&self) -> String {
        self.text().unwrap_or_default()
    }

    fn is_true(&self) -> bool {
        self.text().is_some_and(|text| text.eq_ignore_ascii_case("true"))
    }
}

impl Lenient for Value {
    fn text(&self) -> Option<String> {
        match self {
            Value::String(text) if !text.is_empty() => Some(text.clone()),
            Value::Number(_) | Value::Bool(_) => Some(self.to_string()),
            _ => None,
        }
    }

    fn items(&self) -> &[Value] {
        self.as_array().map_or(&[], Vec::as_slice)
    }

    fn texts(&self) -> BTreeMap<String, String> {
        let entries = self.as_object().into_iter().flatten();
        entries.map(|(key, value)| (key.clone(), value.text_or_empty())).collect()
    }

    fn time(&self) -> Option<Timestamp> {
        crate::time::parse(self.as_str()?).map(|time| time.at)
    }

    fn duration(&self) -> Option<SignedDuration> {
        self.as_str()?.parse().ok()
    }

    fn number<N: std::str::FromStr>(&self) -> Option<N> {
        self.text()?.parse().ok()
    }
}
