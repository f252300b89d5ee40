//! Finds the control plane's programs, and installs them on first use.

mod channel;
mod install;
mod packages;

use std::{
    env,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use etcetera::BaseStrategy;
use plumbline_process::{Launch, Output, TempFolder, end_of_log};
use strum::VariantArray;

pub use self::packages::KubernetesVersion;
use self::{channel::Channel, packages::Package};
use crate::components::Component;

const BINARIES_VARIABLE: &str = "PLUMBLINE_BINARIES";
const CACHE_VARIABLE: &str = "PLUMBLINE_CACHE_DIR";

type Progress<'a> = &'a (dyn Fn(&str) + Send + Sync);

#[derive(Clone, Debug)]
pub struct Binaries {
    etcd_folder: PathBuf,
    kubernetes_folder: PathBuf,
    /// Absent where none was asked for.
    pub(crate) version: Option<KubernetesVersion>,
}

impl Binaries {
    /// Takes the folder in `PLUMBLINE_BINARIES`, or else the user's cache, which it fills if need be.
    pub async fn ensure(progress: Progress<'_>) -> Result<Self> {
        Self::ensure_version(None, progress).await
    }

    /// A folder of the user's that holds another version is refused.
    #[doc(hidden)]
    pub async fn ensure_version(
        wanted: Option<KubernetesVersion>,
        progress: Progress<'_>,
    ) -> Result<Self> {
        if let Some(folder) = path_in(BINARIES_VARIABLE) {
            let own =
                Self::in_folder(&folder).with_context(|| format!("{BINARIES_VARIABLE} is set"))?;
            if let Some(wanted) = wanted.map(KubernetesVersion::minor) {
                let found = own.kubernetes_version().await?;
                ensure!(
                    found.starts_with(&format!("v{wanted}.")),
                    "{BINARIES_VARIABLE} holds Kubernetes {found}, and the environment asks for \
                     {wanted}; unset the variable, or leave out `kubernetes`"
                );
            }
            return Ok(Self { version: wanted, ..own });
        }
        let [etcd, kubernetes] = packages::for_this_machine(wanted.unwrap_or_default())?;
        let cache = cache_folder()?;
        Ok(Self {
            etcd_folder: cached(&etcd, &cache, progress).await?,
            kubernetes_folder: cached(&kubernetes, &cache, progress).await?,
            version: wanted,
        })
    }

    pub fn in_folder(folder: &Path) -> Result<Self> {
        let names: Vec<_> = Component::VARIANTS.iter().map(|it| it.name()).collect();
        let mut missing = names.clone();
        missing.retain(|name| !is_executable(&folder.join(name)));
        ensure!(
            missing.is_empty(),
            "{} has no executable {}; the folder must hold {}",
            folder.display(),
            missing.join(", "),
            names.join(", "),
        );
        Ok(Self {
            etcd_folder: folder.to_owned(),
            kubernetes_folder: folder.to_owned(),
            version: None,
        })
    }

    /// Such as `v1.34.3`, as the API server's program says.
    pub async fn kubernetes_version(&self) -> Result<String> {
        let (program, temp) = (self.path(Component::KubeApiserver), TempFolder::new()?);
        let log = temp.path().join("version");
        let launch = Launch::new(&program, Output::File(log.clone())).arguments(["--version"]);
        let status = launch.start().await?.ended().await;
        let answer = std::fs::read_to_string(&log).unwrap_or_default();
        let version = answer.trim().strip_prefix("Kubernetes ").map(str::to_owned);
        version.with_context(|| {
            let (program, end) = (program.display(), end_of_log(&log));
            format!("{program} did not tell its version ({status}). The end of its log:\n{end}")
        })
    }

    pub(crate) fn path(&self, component: Component) -> PathBuf {
        match component {
            Component::Etcd => self.etcd_folder.join(component.name()),
            _ => self.kubernetes_folder.join(component.name()),
        }
    }
}

async fn cached(package: &Package, cache: &Path, progress: Progress<'_>) -> Result<PathBuf> {
    install::ensure(package, cache, Channel::from_settings, progress).await.with_context(|| {
        format!(
            "cannot install {package} into {}. Set {} to a mirror of conda-forge, {CACHE_VARIABLE} \
             to another folder, or {BINARIES_VARIABLE} to a folder that holds the control plane",
            cache.display(),
            channel::MIRROR_VARIABLE,
        )
    })
}

/// Where Plumbline keeps what it downloads.
pub fn cache_folder() -> Result<PathBuf> {
    if let Some(folder) = path_in(CACHE_VARIABLE) {
        return Ok(folder);
    }
    let folders = etcetera::choose_base_strategy();
    let folders = folders.with_context(|| format!("no home folder; set {CACHE_VARIABLE}"))?;
    Ok(folders.cache_dir().join("plumbline"))
}

fn path_in(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from)
}

fn is_executable(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}
