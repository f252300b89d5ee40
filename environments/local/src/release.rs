use std::{
    fs, io,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use plumbline_control_plane::Crds;
use plumbline_history::Version;

use crate::version_probe;

const LAYOUT: &str =
    "a release folder holds an executable `controller`, `crds/*.yaml` and, optionally, `VERSION`";
const REQUIRED_CRDS: [&str; 2] = ["nodepools.karpenter.sh", "nodeclaims.karpenter.sh"];

/// A folder with a Karpenter controller and its CRDs.
#[derive(Clone, Debug)]
pub struct Release {
    folder: PathBuf,
    version: Version,
    /// The version is only what `VERSION` says.
    is_stated: bool,
}

impl Release {
    /// Without a `VERSION` file this runs the controller for a moment, to ask it.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self> {
        let folder = folder.as_ref();
        ensure!(folder.is_dir(), "{} is not a folder; {LAYOUT}", folder.display());
        let controller = controller_in(folder)?;
        crd_files(folder)?;
        let file = folder.join("VERSION");
        let version = match fs::read(&file) {
            Ok(text) => {
                let version = String::from_utf8_lossy(&text).parse();
                version.with_context(|| format!("cannot use {}", file.display()))?
            }
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                version_probe::ask(&controller).with_context(|| {
                    format!(
                        "the version of {} is unknown, and Karpenter's promises differ by version; \
                         write it, like v1.14.0, into {}",
                        controller.display(),
                        file.display(),
                    )
                })?
            }
            Err(error) => bail!("cannot read {}: {error}", file.display()),
        };
        Ok(Self { folder: folder.to_owned(), version, is_stated: file.exists() })
    }

    /// Touches nothing, so the folder need not be filled until the environment comes up.
    pub fn at(folder: PathBuf, version: Version) -> Self {
        Self { folder, version, is_stated: false }
    }

    pub fn version(&self) -> Version {
        self.version
    }

    /// A controller that logs no release, as one built from source may not, contradicts nothing.
    pub(crate) fn confirm_version(&self) -> Result<()> {
        const UNTAGGED: Version = Version::new(0, 0, 0);
        if self.is_stated
            && let Ok(logged) = version_probe::ask(&self.controller()?)
            && ![self.version, UNTAGGED].contains(&logged)
        {
            bail!(
                "{} says {}, but the controller logs that it is {logged}; correct or remove that file",
                self.folder.join("VERSION").display(),
                self.version,
            );
        }
        Ok(())
    }

    pub(crate) fn controller(&self) -> Result<PathBuf> {
        controller_in(&self.folder)
    }

    pub(crate) fn crds(&self) -> Result<Crds> {
        let mut crds = Crds::default();
        for file in crd_files(&self.folder)? {
            let added =
                fs::read_to_string(&file).map_err(Into::into).and_then(|yaml| crds.add(&yaml));
            added.with_context(|| format!("cannot use {} as a CRD", file.display()))?;
        }
        if let Some(missing) = REQUIRED_CRDS.into_iter().find(|name| !crds.contains(name)) {
            bail!(
                "{} does not define {missing}; copy every file of pkg/apis/crds from the \
                 controller's source, v1.0.0 or later",
                self.folder.join("crds").display(),
            );
        }
        Ok(crds)
    }
}

fn controller_in(folder: &Path) -> Result<PathBuf> {
    let path = folder.join("controller");
    ensure!(path.is_file(), "there is no file {}; {LAYOUT}", path.display());
    let is_executable = path.metadata()?.permissions().mode() & 0o111 != 0;
    ensure!(is_executable, "{} is not executable; run chmod +x on it", path.display());
    Ok(path)
}

fn crd_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let folder = folder.join("crds");
    let entries = fs::read_dir(&folder).into_iter().flatten().flatten();
    let mut files: Vec<_> = entries.map(|entry| entry.path()).collect();
    files.retain(|path| path.extension().is_some_and(|ending| ending == "yaml" || ending == "yml"));
    files.sort();
    ensure!(!files.is_empty(), "there is no YAML file in {}; {LAYOUT}", folder.display());
    Ok(files)
}
