use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

/// A release of Karpenter's AWS provider. A pre-release counts as the release that it leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Version {
    pub major: u16,
    pub minor: u16,
    pub patch: u16,
}

#[derive(Debug, thiserror::Error)]
#[error("{0:?} is not a version; write one like v1.14.0")]
pub struct NotAVersion(String);

impl Version {
    pub const fn new(major: u16, minor: u16, patch: u16) -> Self {
        Self { major, minor, patch }
    }
}

impl FromStr for Version {
    type Err = NotAVersion;

    fn from_str(text: &str) -> Result<Self, NotAVersion> {
        let trimmed = text.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
        let release = trimmed.strip_prefix('v').unwrap_or(trimmed).split(['-', '+']).next();
        let numbers: Vec<_> = release.unwrap_or_default().split('.').map(str::parse).collect();
        match numbers[..] {
            [Ok(major), Ok(minor), Ok(patch)] => Ok(Self::new(major, minor, patch)),
            _ => Err(NotAVersion(trimmed.to_owned())),
        }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "v{}.{}.{}", self.major, self.minor, self.patch)
    }
}

impl TryFrom<String> for Version {
    type Error = NotAVersion;

    fn try_from(text: String) -> Result<Self, NotAVersion> {
        text.parse()
    }
}

impl From<Version> for String {
    fn from(version: Version) -> Self {
        version.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_the_forms_that_people_write() {
        for text in ["v1.14.0", "1.14.0", "\u{feff}v1.14.0\r\n", "v1.14.0-rc.1", "1.14.0+abc"] {
            assert_eq!(text.parse::<Version>().unwrap(), Version::new(1, 14, 0), "{text:?}");
        }
    }

    #[test]
    fn refuses_what_names_no_release() {
        for text in ["", "unspecified", "1.14", "1.14.0.1", "v1.x.0"] {
            assert!(text.parse::<Version>().is_err(), "{text:?}");
        }
    }
}
