//! Puts the parser's errors in the words of someone who edits YAML.

use serde_saphyr::{Error, MessageFormatter, UserMessageFormatter};

use crate::{Place, SettingsError, suggestion};

pub fn mistake(error: &Error, text: &str, name: &str) -> SettingsError {
    let place = error.location().and_then(|location| Place::of(location, text));
    let problem = match &place {
        Some(place) if is_indented_with_tabs(&place.line_text) => {
            "this line is indented with a tab; use spaces".into()
        }
        _ => problem(error),
    };
    SettingsError::Mistake { file: name.into(), place, problem }
}

fn is_indented_with_tabs(line: &str) -> bool {
    line.trim_start_matches(' ').starts_with('\t')
}

fn problem(error: &Error) -> String {
    match error.without_snippet() {
        Error::AliasError { error, .. } => problem(error),
        Error::SerdeUnknownField { field, expected, .. } => {
            format!("unknown key `{field}`; {}", suggestion(field, expected.iter().copied()))
        }
        Error::SerdeUnknownVariant { variant, expected, .. } => {
            format!("unknown value `{variant}`; {}", suggestion(variant, expected.iter().copied()))
        }
        Error::SerdeMissingField { field, .. } => format!("the key `{field}` is missing; add it"),
        Error::DuplicateMappingKey { key: Some(key), .. } => {
            format!("the key `{key}` is given twice; remove one")
        }
        Error::MultipleDocuments { .. } => {
            "a second YAML document starts here; keep one, and remove the `---`".into()
        }
        Error::Eof { .. } => "the file holds no settings; write them as `key: value` lines".into(),
        Error::NullIntoString { .. } => "the value is missing; write one, or remove the key".into(),
        Error::InvalidScalar { ty, .. } => format!("expected {}", scalar(ty)),
        Error::Unexpected { expected: "mapping start", .. } => {
            "expected `key: value` pairs; check the indentation, and the space after each colon"
                .into()
        }
        Error::Unexpected { expected: "sequence start", .. } => {
            "expected a list; write `[one, two]`, or start each item's line with `- `".into()
        }
        Error::Unexpected { expected: "string scalar" | "scalar", .. } => {
            "expected a single value; put it in quotes if it holds `:`, `[` or `{`".into()
        }
        other => UserMessageFormatter.format_message(other).into_owned(),
    }
}

fn scalar(rust_type: &str) -> &str {
    match rust_type {
        "boolean" => "`true` or `false`",
        "floating point" => "a number, such as 1.5",
        "u8" => "a whole number from 0 to 255",
        "u16" => "a whole number from 0 to 65535",
        "u32" | "u64" | "usize" => "a whole number that is not negative, such as 3",
        "i8" | "i16" | "i32" | "i64" | "isize" => "a whole number, such as 3",
        other => other,
    }
}
