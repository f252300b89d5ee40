use std::{
    fmt,
    path::{Path, PathBuf},
    str::FromStr,
};

use plumbline_history::Version;

/// What `--karpenter` and `--upgrade-from` name.
#[derive(Clone, Debug, PartialEq)]
pub enum Build {
    Reference,
    Released(Version),
    /// A controller, or its folder.
    OnDisk(PathBuf),
}

impl Build {
    pub fn version(&self) -> Option<Version> {
        match self {
            Self::Released(version) => Some(*version),
            Self::Reference | Self::OnDisk(_) => None,
        }
    }
}

impl FromStr for Build {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text == "reference" {
            return Ok(Self::Reference);
        }
        // A folder of one's own build is often named after its version, and then it is meant.
        let path = Path::new(text);
        match text.parse::<Version>() {
            Ok(_) if path.join("controller").is_file() => Ok(Self::OnDisk(path.into())),
            Ok(version) if text.contains(['-', '+']) => Err(format!(
                "only releases such as {version} are found by version; for another build, name \
                 its folder, or its chart in an environment file"
            )),
            Ok(version) => Ok(Self::Released(version)),
            Err(_) if path.exists() => Ok(Self::OnDisk(path.into())),
            Err(_) => Err("it is neither a version like 1.14.0 nor a folder or a file".into()),
        }
    }
}

impl fmt::Display for Build {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Reference => f.write_str("reference"),
            Self::Released(version) => version.fmt(f),
            Self::OnDisk(path) => path.display().fmt(f),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_is_read_with_or_without_its_v() {
        for text in ["1.14.0", "v1.14.0"] {
            assert_eq!(text.parse(), Ok(Build::Released(Version::new(1, 14, 0))));
        }
    }

    #[test]
    fn a_pre_release_is_never_taken_for_its_release() {
        assert!("1.15.0-rc.1".parse::<Build>().unwrap_err().contains("name its folder"));
    }

    #[test]
    fn what_is_neither_a_version_nor_on_disk_is_refused() {
        for text in ["", "1.14", "latest", "no/such/folder"] {
            assert!(text.parse::<Build>().is_err(), "{text:?}");
        }
        for path in ["src", "Cargo.toml"] {
            assert_eq!(path.parse(), Ok(Build::OnDisk(path.into())));
        }
    }
}
