//! Reads users' YAML files, with errors that give the place and the cure.
//!
//! A type that is read here should have `#[serde(deny_unknown_fields)]` and a field
//! `#[serde(default)] version: FormatVersion`. It should avoid `untagged` and `flatten`, which lose
//! the place of a mistake.

mod duration;
mod error;
mod explain;
mod suggest;
mod version;

use std::path::Path;

use serde::de::DeserializeOwned;

pub use duration::Duration;
pub use error::{Place, SettingsError};
#[doc(hidden)]
pub use explain::mistake;
/// A value and its place in the file, for checks that come after parsing.
pub use serde_saphyr::Spanned;
pub use suggest::{closest, suggestion};
pub use version::FormatVersion;

pub fn read<T: DeserializeOwned>(path: impl AsRef<Path>) -> Result<T, SettingsError> {
    let path = path.as_ref();
    parse(&read_text(path)?, &path.display().to_string())
}

/// The text of a file in UTF-8, or in UTF-16 with a byte order mark, as PowerShell writes it.
pub fn read_text(path: impl AsRef<Path>) -> Result<String, SettingsError> {
    let path = path.as_ref();
    let file = path.display().to_string();
    let bytes = std::fs::read(path)
        .map_err(|cause| SettingsError::Unreadable { file: file.clone(), cause })?;
    decode(&bytes, file)
}

/// As [`read_text`], for what has been read already.
#[doc(hidden)]
pub fn decode(bytes: &[u8], file: String) -> Result<String, SettingsError> {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    if is_malformed || text.contains('\0') {
        return Err(SettingsError::NotText { file });
    }
    Ok(text.into_owned())
}

/// `name` stands for the text in errors.
pub fn parse<T: DeserializeOwned>(text: &str, name: &str) -> Result<T, SettingsError> {
    let text = text.trim_start_matches('\u{feff}');
    version::refuse_newer(text, name)?;
    parse_any_version(text, name)
}

/// As [`parse`], for a format whose versions are its own.
#[doc(hidden)]
pub fn parse_any_version<T: DeserializeOwned>(text: &str, name: &str) -> Result<T, SettingsError> {
    serde_saphyr::from_str(text).map_err(|error| mistake(&error, text, name))
}
