use std::{
    collections::BTreeMap,
    fs::{self, File},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use plumbline_history::Version;
use plumbline_process::Checksums;
use serde::{Deserialize, Serialize};

use crate::{
    Registry,
    chart::{unpack_chart, unpack_crds},
    image::unpack_controller,
    session::Progress,
};

/// Earlier releases have other APIs, tags and charts.
const OLDEST: Version = Version::new(1, 0, 0);
const RECEIPT: &str = "receipt.json";
const FORMAT: u32 = 1;

/// The releases that have been pulled from one registry.
#[derive(Clone)]
pub struct ReleaseCache {
    registry: Registry,
    root: PathBuf,
}

/// Says where a folder came from, and what makes it whole.
#[derive(Serialize, Deserialize)]
struct Receipt {
    format: u32,
    image: String,
    chart: String,
    sizes: BTreeMap<PathBuf, u64>,
}

impl ReleaseCache {
    /// Each registry has its own folder in `cache`, so a mirror never stands in for another.
    pub fn new(registry: Registry, cache: &Path) -> Self {
        let root = cache.join("karpenter").join(registry.to_string().replace(['/', ':'], "+"));
        Self { registry, root }
    }

    /// Where [`Self::pull`] leaves `controller`, `crds/` and `VERSION`.
    pub fn folder(&self, version: Version) -> PathBuf {
        self.root.join(format!("{version}-{}", std::env::consts::ARCH))
    }

    /// Asks the registry only if the folder is not whole. Of several processes, one pulls.
    pub async fn pull(&self, version: Version, progress: &(dyn Fn(&str) + Sync)) -> Result<()> {
        ensure!(
            version >= OLDEST,
            "Karpenter {version} is too old; scenarios need {OLDEST} or later"
        );
        ensure!(
            cfg!(target_os = "linux"),
            "a released controller runs only on Linux; use --env kind"
        );
        let folder = self.folder(version);
        if damaged_file(&folder).is_none() {
            return Ok(());
        }
        let _lock = self.lock().await.with_context(|| {
            format!("cannot write to {}; set PLUMBLINE_CACHE_DIR", self.root.display())
        })?;
        let Some(damaged) = damaged_file(&folder) else { return Ok(()) };
        if folder.exists() {
            progress(&format!("note: {} is damaged, so it is pulled again", damaged.display()));
        }
        progress(&format!("Pulling Karpenter {version} from {}", self.registry));
        // A fixed name lets each pull remove what a killed one left.
        let partial = self.root.join("partial");
        remove_if_present(&partial)?;
        fs::create_dir(&partial)?;
        self.fill(&partial, version, progress).await?;
        remove_if_present(&folder)?;
        Ok(fs::rename(partial, folder)?)
    }

    /// Adds the controller's own chart, as `chart/`, to a release that has been pulled.
    #[doc(hidden)]
    pub async fn pull_chart(
        &self,
        version: Version,
        progress: &(dyn Fn(&str) + Sync),
    ) -> Result<()> {
        let folder = self.folder(version).join("chart");
        let is_whole =
            || Checksums::read(&folder).is_some_and(|it| it.damaged_in(&folder).is_none());
        if is_whole() {
            return Ok(());
        }
        let _lock = self.lock().await?;
        if is_whole() {
            return Ok(());
        }
        progress(&format!("Pulling the chart of Karpenter {version} from {}", self.registry));
        let chart = self.registry.find("karpenter", version, progress).await?;
        remove_if_present(&folder)?;
        let files = unpack_chart(&chart, &folder).await?;
        Ok(Checksums::write(&folder, files)?)
    }

    async fn lock(&self) -> Result<File> {
        fs::create_dir_all(&self.root)?;
        let file = File::create(self.root.join("lock"))?;
        Ok(tokio::task::spawn_blocking(move || file.lock().map(|()| file)).await??)
    }

    async fn fill(&self, folder: &Path, version: Version, progress: Progress<'_>) -> Result<()> {
        let image = self.registry.find("controller", version, progress).await?;
        let chart = self.registry.find("karpenter-crd", version, progress).await?;
        unpack_crds(&chart, &folder.join("crds")).await?;
        unpack_controller(&image, &folder.join("controller")).await?;
        fs::write(folder.join("VERSION"), format!("{version}\n"))?;
        let receipt = Receipt {
            format: FORMAT,
            image: format!("{}@{}", image.reference, image.digest),
            chart: format!("{}@{}", chart.reference, chart.digest),
            sizes: sizes(folder)?,
        };
        Checksums::write(folder, receipt.sizes.keys().cloned())?;
        Ok(fs::write(folder.join(RECEIPT), serde_json::to_vec_pretty(&receipt)?)?)
    }
}

/// The folder itself, where only its receipt can tell.
fn damaged_file(folder: &Path) -> Option<PathBuf> {
    let check = || {
        let receipt: Receipt = serde_json::from_slice(&fs::read(folder.join(RECEIPT))?)?;
        anyhow::Ok(receipt.format == FORMAT && receipt.sizes == sizes(folder)?)
    };
    let changed = Checksums::read(folder).and_then(|checksums| checksums.damaged_in(folder));
    changed.or_else(|| (!check().unwrap_or(false)).then(|| folder.to_owned()))
}

fn sizes(folder: &Path) -> Result<BTreeMap<PathBuf, u64>> {
    let mut files = vec![PathBuf::from("controller"), PathBuf::from("VERSION")];
    for crd in fs::read_dir(folder.join("crds"))? {
        files.push(Path::new("crds").join(crd?.file_name()));
    }
    files
        .into_iter()
        .map(|file| Ok((file.clone(), fs::metadata(folder.join(file))?.len())))
        .collect()
}

fn remove_if_present(folder: &Path) -> Result<()> {
    if folder.exists() {
        fs::remove_dir_all(folder)
            .with_context(|| format!("cannot remove {}", folder.display()))?;
    }
    Ok(())
}
