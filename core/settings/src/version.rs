use serde::{Deserialize, Serialize};

use crate::SettingsError;

/// The value of a file's `version` key. A file without the key is of version 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "u32")]
pub struct FormatVersion(u32);

impl FormatVersion {
    pub const NEWEST: u32 = 1;
}

impl Default for FormatVersion {
    fn default() -> Self {
        Self(1)
    }
}

impl TryFrom<u32> for FormatVersion {
    type Error = String;

    fn try_from(version: u32) -> Result<Self, String> {
        match version {
            1..=Self::NEWEST => Ok(Self(version)),
            _ => Err(format!("there is no format version {version}; write `version: 1`")),
        }
    }
}

/// Looks at `version` alone, since a newer file's other keys would read as mistakes.
pub(crate) fn refuse_newer(text: &str, name: &str) -> Result<(), SettingsError> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u64,
    }
    match serde_saphyr::from_str(text) {
        Ok(Versioned { version }) if version > FormatVersion::NEWEST.into() => {
            Err(SettingsError::Newer { file: name.into(), found: version })
        }
        _ => Ok(()),
    }
}
