//! Puts a package's programs into the cache, whole or not at all.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use plumbline_process::{Checksums, TempFolder};
use tokio::{process::Command, task::spawn_blocking};

use super::{
    Progress,
    channel::Channel,
    packages::{Archive, Package},
};

/// Gives the folder that holds the package's programs. The channel is opened only if needed.
pub(super) async fn ensure(
    package: &Package,
    cache: &Path,
    channel: impl FnOnce() -> Result<Channel>,
    progress: Progress<'_>,
) -> Result<PathBuf> {
    let folder = cache.join(package.folder_name());
    if damaged_program(package, &folder).await.is_none() {
        return Ok(folder);
    }
    let _lock = lock_cache(cache, progress).await?;
    let Some(damaged) = damaged_program(package, &folder).await else { return Ok(folder) };
    let is_repair = folder.exists();
    if is_repair {
        progress(&format!("note: {} is damaged, so it is installed again", damaged.display()));
    }
    let temp = TempFolder::inside(cache)?;
    let programs = fetch(package, &channel()?, temp.path(), progress).await?;
    Checksums::write(&programs, package.programs.iter().map(|one| one.name().into()))?;
    if is_repair {
        fs::remove_dir_all(&folder)?;
    }
    fs::rename(programs, &folder)?;
    Ok(folder)
}

/// One that is missing counts. In a cache without checksums, each has to show that it starts.
async fn damaged_program(package: &Package, folder: &Path) -> Option<PathBuf> {
    if let Some(checksums) = Checksums::read(folder) {
        return checksums.damaged_in(folder);
    }
    for program in package.programs.iter().map(|one| folder.join(one.name())) {
        let mut command = Command::new(&program);
        let answer = command.arg("--version").env_clear().kill_on_drop(true).output().await;
        if !answer.is_ok_and(|it| it.status.success() && !it.stdout.is_empty()) {
            return Some(program);
        }
    }
    None
}

async fn lock_cache(cache: &Path, progress: Progress<'_>) -> Result<File> {
    fs::create_dir_all(cache)?;
    let lock = File::create(cache.join("install.lock"))?;
    let mut told = false;
    loop {
        match lock.try_lock() {
            Ok(()) => return Ok(lock),
            Err(fs::TryLockError::Error(error)) => return Err(error.into()),
            Err(fs::TryLockError::WouldBlock) => {}
        }
        if !std::mem::replace(&mut told, true) {
            progress("waiting for another run to install the control plane");
        }
        tokio::time::sleep(Duration::from_millis(200)).await;
    }
}

/// Gives a folder in `temp` that holds the programs and nothing else.
async fn fetch(
    package: &Package,
    channel: &Channel,
    temp: &Path,
    progress: Progress<'_>,
) -> Result<PathBuf> {
    let Archive { file, sha256 } = match &package.pinned {
        Some(archive) => archive.clone(),
        None => {
            let index = temp.join("repodata.json");
            let path = format!("{}/repodata.json", package.platform);
            channel.download(&path, &index, progress).await?;
            package.find_in(&fs::read(index)?)?
        }
    };
    let archive = temp.join(if file.ends_with(".conda") { "it.conda" } else { "it.tar.bz2" });
    let found =
        channel.download(&format!("{}/{file}", package.platform), &archive, progress).await?;
    ensure!(found == sha256, "{file} has the SHA-256 {found} and should have {sha256}");

    progress(&format!("unpacking {package}"));
    let unpacked = temp.join("unpacked");
    let destination = unpacked.clone();
    spawn_blocking(move || rattler_package_streaming::fs::extract(&archive, &destination))
        .await?
        .with_context(|| format!("cannot unpack {file}"))?;

    let programs = temp.join("programs");
    fs::create_dir(&programs)?;
    for name in package.programs.iter().map(|program| program.name()) {
        let program = programs.join(name);
        fs::rename(unpacked.join("bin").join(name), &program)
            .with_context(|| format!("{file} holds no bin/{name}"))?;
        File::open(program)?.sync_all()?;
    }
    Ok(programs)
}

#[cfg(test)]
mod tests;
