//! Reads users' YAML files, with errors that give the place and the cure.
//!
//! A type that is read here should have `#[serde(deny_unknown_fields)]` and a field
//! `#[serde(default)] version: FormatVersion`. It should avoid `untagged` and `flatten`, which lose
//! the place of a mistake.

mod duration;
mod encoding;
mod error;
mod explain;
mod suggest;
mod version;

use std::path::Path;

use serde::de::DeserializeOwned;

pub use duration::Duration;
pub use error::{Place, SettingsError};
/// A value and its place in the file, for checks that come after parsing.
pub use serde_saphyr::Spanned;
pub use suggest::{closest, suggestion};
pub use version::FormatVersion;

pub fn read<T: DeserializeOwned>(path: impl AsRef<Path>) -> Result<T, SettingsError> {
    let path = path.as_ref();
    parse(&read_text(path)?, &path.display().to_string())
}

/// The text of a file in UTF-8 or UTF-16.
pub fn read_text(path: impl AsRef<Path>) -> Result<String, SettingsError> {
    let path = path.as_ref();
    let file = path.display().to_string();
    match std::fs::read(path) {
        Ok(bytes) => encoding::decode(&bytes).ok_or(SettingsError::NotText { file }),
        Err(cause) => Err(SettingsError::Unreadable { file, cause }),
    }
}

/// `name` stands for the text in errors.
pub fn parse<T: DeserializeOwned>(text: &str, name: &str) -> Result<T, SettingsError> {
    let text = encoding::without_mark(text);
    version::refuse_newer(text, name)?;
    serde_saphyr::from_str(text).map_err(|error| explain::mistake(&error, text, name))
}
