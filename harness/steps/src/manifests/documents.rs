//! Takes YAML or JSON apart into objects, each with its line.

use std::fmt;

use plumbline_settings::{SettingsError, Spanned, mistake};
use serde::{
    Deserialize, Deserializer,
    de::{Error, IgnoredAny, MapAccess, SeqAccess, Visitor},
};
use serde_json::{Map, Value};
use serde_saphyr::{DuplicateKeyPolicy, Options};

/// Any other is skipped unread, such as the `data` of a Secret.
const READ_KEYS: [&str; 8] = [
    "apiVersion",
    "kind",
    "metadata",
    "spec",
    "status",
    "value",
    "globalDefault",
    "preemptionPolicy",
];
const MOST_VALUES: usize = 20_000_000;

/// Room for the dump of a large cluster. As for kubectl, the last of two equal keys counts.
fn options() -> Options {
    serde_saphyr::options! {
        duplicate_keys: DuplicateKeyPolicy::LastWins,
        budget: serde_saphyr::budget! {
            max_events: 2 * MOST_VALUES,
            max_nodes: MOST_VALUES,
            max_documents: MOST_VALUES,
            max_total_scalar_bytes: super::read::LARGEST_FILE,
        },
    }
}

/// Lists are opened, and empty documents left out.
pub fn objects(text: &str, name: &str) -> Result<Vec<(u64, Value)>, SettingsError> {
    let parsed = serde_saphyr::from_multiple_with_options(text, options());
    let documents: Vec<Spanned<Document>> = parsed.map_err(|error| {
        let mut error = mistake(&error, text, name);
        // The line may be part of a Secret.
        if let SettingsError::Mistake { place: Some(place), .. } = &mut error {
            place.line_text.clear();
        }
        error
    })?;
    let mut objects = Vec::new();
    documents.into_iter().for_each(|document| flatten(document, &Map::new(), &mut objects));
    Ok(objects)
}

fn flatten(document: Spanned<Document>, list: &Map<String, Value>, into: &mut Vec<(u64, Value)>) {
    let Document { mut fields, items } = document.value;
    if let Some(items) = items {
        return items.into_iter().for_each(|item| flatten(item, &fields, into));
    }
    // The API server leaves the kind out of the items of, say, a `DeploymentList`.
    let listed = list.get("kind").and_then(|kind| kind.as_str()?.strip_suffix("List"));
    if let Some(kind) = listed.filter(|kind| !kind.is_empty()) {
        fields.entry("kind").or_insert(kind.into());
        fields.entry("apiVersion").or_insert(list.get("apiVersion").cloned().into());
    }
    if !fields.is_empty() {
        into.push((document.referenced.line(), fields.into()));
    }
}

#[derive(Default)]
struct Document {
    fields: Map<String, Value>,
    items: Option<Vec<Spanned<Document>>>,
}

impl<'de> Deserialize<'de> for Document {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_any(Self::default())
    }
}

macro_rules! hold_no_object {
    ($($visit:ident($($scalar:ty)?)),*) => {$(
        fn $visit<E: Error>(self $(, _: $scalar)?) -> Result<Self, E> {
            Ok(self)
        }
    )*};
}

impl<'de> Visitor<'de> for Document {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a Kubernetes object")
    }

    hold_no_object!(
        visit_unit(),
        visit_none(),
        visit_str(&str),
        visit_bool(bool),
        visit_i64(i64),
        visit_u64(u64),
        visit_f64(f64)
    );

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<Self, A::Error> {
        let own = self.items.insert(Vec::new());
        while let Some(item) = items.next_element()? {
            own.push(item);
        }
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut entries: A) -> Result<Self, A::Error> {
        while let Some(key) = entries.next_key::<String>()? {
            match key.as_str() {
                "items" => self.items = entries.next_value::<Self>()?.items,
                read if READ_KEYS.contains(&read) => {
                    self.fields.insert(key, entries.next_value()?);
                }
                _ => _ = entries.next_value::<IgnoredAny>()?,
            }
        }
        Ok(self)
    }
}
