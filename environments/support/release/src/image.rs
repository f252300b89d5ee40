//! Takes the controller's executable out of its image.

use std::{
    fs::File,
    io::{self, BufReader, Read},
    os::unix::fs::OpenOptionsExt,
    path::{Component, Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use flate2::bufread::MultiGzDecoder;
use oci_client::config::ConfigFile;

use crate::artifact::Artifact;

pub async fn unpack_controller(image: &Artifact<'_>, destination: &Path) -> Result<()> {
    let entrypoint = entrypoint(image).await?;
    // Later layers hide earlier ones, so the base image is not even downloaded.
    for layer in image.manifest.layers.iter().rev() {
        let archive = archive(image.download(layer).await?, &layer.media_type)?;
        let (wanted, destination) = (entrypoint.clone(), destination.to_owned());
        if tokio::task::spawn_blocking(move || extract(archive, &wanted, &destination)).await?? {
            return Ok(());
        }
    }
    bail!("{} does not hold its entrypoint {}", image.reference, entrypoint.display())
}

async fn entrypoint(image: &Artifact<'_>) -> Result<PathBuf> {
    let file = image.download(&image.manifest.config).await?;
    let config: ConfigFile = serde_json::from_reader(BufReader::new(file))
        .with_context(|| format!("{} is not a container image", image.reference))?;
    ensure!(
        config.architecture == Default::default(),
        "{} is only for {} processors; mirror it with all its platforms",
        image.reference,
        config.architecture
    );
    let program = config.config.and_then(|config| config.entrypoint?.into_iter().next());
    Ok(program.with_context(|| format!("{} has no entrypoint", image.reference))?.into())
}

pub type Archive = tar::Archive<Box<dyn Read + Send>>;

pub fn archive(file: File, media_type: &str) -> Result<Archive> {
    let file = BufReader::new(file);
    Ok(tar::Archive::new(match media_type {
        _ if media_type.ends_with("gzip") => Box::new(MultiGzDecoder::new(file)),
        _ if media_type.ends_with("tar") => Box::new(file),
        _ => bail!("a layer is of the type {media_type}; mirror it without recompressing it"),
    }))
}

/// False if the archive lacks it.
fn extract(mut archive: Archive, wanted: &Path, destination: &Path) -> Result<bool> {
    for entry in archive.entries()? {
        let mut entry = entry?;
        if names(&entry.path()?).eq(names(wanted)) {
            let is_file = entry.header().entry_type().is_file();
            ensure!(is_file, "the entrypoint {} is not a plain file", wanted.display());
            let mut output =
                File::options().write(true).create_new(true).mode(0o755).open(destination)?;
            io::copy(&mut entry, &mut output)?;
            output.sync_all()?;
            return Ok(true);
        }
    }
    Ok(false)
}

/// Archives write the same path as `/a`, `./a` or `a`.
fn names(path: &Path) -> impl Iterator<Item = Component<'_>> {
    path.components().filter(|part| !matches!(part, Component::RootDir | Component::CurDir))
}
