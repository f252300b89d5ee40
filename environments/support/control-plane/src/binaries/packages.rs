//! The conda-forge packages that hold the control plane.

use std::{
    env::consts::{ARCH, OS},
    fmt,
};

use anyhow::{Result, bail};
use serde::Deserialize;

use crate::components::Component;

const ETCD_VERSION: &str = "3.4.16";

/// Newest first: the version, and the build and SHA-256 of its package for x86-64.
#[rustfmt::skip]
const KUBERNETES: [(&str, &str, &str); 5] = [
    ("1.34.3", "h6950dcc_0", "631a0431adb3dde7c9599b4dc0f8b8b2c53d2c7bb3b1dc558f66adef0024c907"),
    ("1.33.4", "hc050d84_0", "a961963d4f91b4763933e3ca79fe67572a9a3a3826b1dfea4e159d0aca2f4cb9"),
    ("1.32.3", "h6d84b8b_0", "2eef4c59ad4505b7b42c3e5aff72bb62fffa1d1c58f8ed8c90a339ff5f58cf6d"),
    ("1.31.4", "h6d84b8b_0", "ff4ff75dcfa1b8642d89129c31eca5b10898364553d1e4a8815766a5e8a636f8"),
    ("1.30.3", "haa56f51_0", "f56586392571c56af013cdf364167ae8dc7d7ab93acc06bab90d5133f62a60f6"),
];

/// One of the minor versions that can be downloaded, written like `1.34`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct KubernetesVersion(usize);

impl KubernetesVersion {
    pub(super) fn minor(self) -> &'static str {
        KUBERNETES[self.0].0.rsplit_once('.').map_or("", |(minor, _)| minor)
    }
}

impl TryFrom<String> for KubernetesVersion {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let all = || (0..KUBERNETES.len()).map(Self);
        let number = text.trim().trim_start_matches(['v', 'V']);
        let found = match number {
            "newest" => all().next(),
            "oldest" => all().next_back(),
            _ => all().find(|it| [it.minor(), KUBERNETES[it.0].0].contains(&number)),
        };
        found.ok_or_else(|| {
            format!(
                "Kubernetes {text:?} cannot be downloaded; write one of {}, or leave it out and set \
                 {} to a folder that holds another",
                Vec::from_iter(all().map(Self::minor)).join(", "),
                super::BINARIES_VARIABLE,
            )
        })
    }
}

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

pub(super) fn for_this_machine(kubernetes: KubernetesVersion) -> Result<[Package; 2]> {
    let (version, build, sha256) = KUBERNETES[kubernetes.0];
    let pin = |file: &str, sha256: &str| Some(Archive { file: file.into(), sha256: sha256.into() });
    let (platform, etcd, kubernetes) = match (OS, ARCH) {
        ("linux", "x86_64") => (
            "linux-64",
            pin(
                "etcd-3.4.16-ha8f183a_0.tar.bz2",
                "0ecaf7feef2caa0eb0d9f7fb5054c40a54d269167020ec870f8697617361e8a4",
            ),
            pin(&format!("kubernetes-server-{version}-{build}.conda"), sha256),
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
            version,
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
