//! The conda-forge packages that hold the control plane.

use std::{
    env::consts::{ARCH, OS},
    fmt,
};

use anyhow::{Result, bail};
use serde::Deserialize;

use crate::components::Component;

const KUBERNETES_VERSION: &str = "1.34.3";
const ETCD_VERSION: &str = "3.4.16";

pub(super) struct Package {
    pub name: &'static str,
    pub version: &'static str,
    pub platform: &'static str,
    pub programs: &'static [Component],
    /// Without one, the channel's index names the file of this version and its checksum.
    pub pinned: Option<Archive>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Archive {
    pub file: String,
    pub sha256: String,
}

pub(super) fn for_this_machine() -> Result<[Package; 2]> {
    let pin = |file: &str, sha256: &str| Some(Archive { file: file.into(), sha256: sha256.into() });
    let (platform, etcd, kubernetes) = match (OS, ARCH) {
        ("linux", "x86_64") => (
            "linux-64",
            pin(
                "etcd-3.4.16-ha8f183a_0.tar.bz2",
                "0ecaf7feef2caa0eb0d9f7fb5054c40a54d269167020ec870f8697617361e8a4",
            ),
            pin(
                "kubernetes-server-1.34.3-h6950dcc_0.conda",
                "631a0431adb3dde7c9599b4dc0f8b8b2c53d2c7bb3b1dc558f66adef0024c907",
            ),
        ),
        ("linux", "aarch64") => ("linux-aarch64", None, None),
        _ => bail!(
            "no control plane is packaged for {OS} on {ARCH}; set {}",
            super::BINARIES_VARIABLE
        ),
    };
    Ok([
        Package {
            name: "etcd",
            version: ETCD_VERSION,
            platform,
            programs: &[Component::Etcd],
            pinned: etcd,
        },
        Package {
            name: "kubernetes-server",
            version: KUBERNETES_VERSION,
            platform,
            programs: &[
                Component::KubeApiserver,
                Component::KubeScheduler,
                Component::KubeControllerManager,
            ],
            pinned: kubernetes,
        },
    ])
}

impl Package {
    pub fn folder_name(&self) -> String {
        format!("{}-{}-{}", self.name, self.version, self.platform)
    }

    /// The newest build of this version in a channel's `repodata.json`.
    pub fn find_in(&self, index: &[u8]) -> Result<Archive> {
        let index: Index = serde_json::from_slice(index)?;
        let builds = index.packages.into_iter().chain(index.conda_packages);
        let newest = builds
            .filter(|(_, build)| build.name == self.name && build.version == self.version)
            .max_by_key(|(_, build)| build.build_number);
        match newest {
            Some((file, Build { sha256: Some(sha256), .. })) => Ok(Archive { file, sha256 }),
            _ => bail!("the channel lists no {self} for {} with a checksum", self.platform),
        }
    }
}

impl fmt::Display for Package {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.name, self.version)
    }
}

#[derive(Deserialize)]
struct Index {
    #[serde(default)]
    packages: std::collections::BTreeMap<String, Build>,
    #[serde(default, rename = "packages.conda")]
    conda_packages: std::collections::BTreeMap<String, Build>,
}

#[derive(Deserialize)]
struct Build {
    name: String,
    version: String,
    #[serde(default)]
    build_number: u64,
    sha256: Option<String>,
}
