use std::{
    fs, io,
    os::unix::fs::PermissionsExt,
    path::{self, Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use plumbline_control_plane::Crds;
use plumbline_history::Version;

use crate::version_probe;

const LAYOUT: &str = "name a built controller inside its checkout, or a folder that holds an \
                      executable `controller` and either `crds/*.yaml` or `pkg/apis/crds/*.yaml`";
const CHECKOUT_CRDS: &str = "pkg/apis/crds";
const REQUIRED_CRDS: [&str; 2] = ["nodepools.karpenter.sh", "nodeclaims.karpenter.sh"];

/// A Karpenter controller and its CRDs.
#[derive(Clone, Debug)]
pub struct Release {
    controller: PathBuf,
    /// Holds the CRDs' folder and `VERSION`.
    folder: PathBuf,
    version: Version,
    /// The version is only what `VERSION` says.
    is_stated: bool,
}

impl Release {
    /// Takes a controller, or the folder of one that is named `controller`. Without a `VERSION` file
    /// this runs it for a moment, to ask it.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        ensure!(path.exists(), "{} is not a folder or a file; {LAYOUT}", path.display());
        let controller = if path.is_dir() { path.join("controller") } else { path.into() };
        check_executable(&controller)?;
        let folder = folder_of(&controller)?;
        crd_files(&folder)?;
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
        Ok(Self { controller, folder, version, is_stated: file.exists() })
    }

    /// Touches nothing, so the folder need not be filled until the environment comes up.
    pub fn at(folder: PathBuf, version: Version) -> Self {
        Self { controller: folder.join("controller"), folder, version, is_stated: false }
    }

    pub fn version(&self) -> Version {
        self.version
    }

    /// The controller's Helm chart, if the folder or the checkout has one.
    #[doc(hidden)]
    pub fn chart(&self) -> Option<PathBuf> {
        let places = ["chart", "charts/karpenter"].map(|place| self.folder.join(place));
        places.into_iter().find(|folder| folder.is_dir())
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
        check_executable(&self.controller)?;
        Ok(self.controller.clone())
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
                crd_folder(&self.folder).display(),
            );
        }
        Ok(crds)
    }
}

fn check_executable(path: &Path) -> Result<()> {
    ensure!(path.is_file(), "there is no file {}; {LAYOUT}", path.display());
    let is_executable = path.metadata()?.permissions().mode() & 0o111 != 0;
    ensure!(is_executable, "{} is not executable; run chmod +x on it", path.display());
    Ok(())
}

/// The controller's own folder if that has CRDs, and else the checkout around it.
fn folder_of(controller: &Path) -> Result<PathBuf> {
    let beside = path::absolute(controller)?.with_file_name("").canonicalize()?;
    let checkout = beside.ancestors().find(|folder| folder.join(CHECKOUT_CRDS).is_dir());
    Ok(checkout.filter(|_| !beside.join("crds").is_dir()).unwrap_or(&beside).to_owned())
}

fn crd_folder(folder: &Path) -> PathBuf {
    let (own, checkouts) = (folder.join("crds"), folder.join(CHECKOUT_CRDS));
    if !own.is_dir() && checkouts.is_dir() { checkouts } else { own }
}

fn crd_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let folder = crd_folder(folder);
    let entries = fs::read_dir(&folder).into_iter().flatten().flatten();
    let mut files: Vec<_> = entries.map(|entry| entry.path()).collect();
    files.retain(|path| path.extension().is_some_and(|ending| ending == "yaml" || ending == "yml"));
    files.sort();
    ensure!(!files.is_empty(), "there is no YAML file in {}; {LAYOUT}", folder.display());
    Ok(files)
}
