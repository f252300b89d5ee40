use std::{
    env,
    fs::{self, File, Permissions},
    io,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use tempfile::TempDir;

const PREFIX: &str = "plumbline-scratch-";
/// Locked while the folder's owner lives. It gets this name only once it is locked.
const LOCK: &str = ".in-use";

/// A private temporary folder. It goes when dropped or, if its owner was killed, when the next is made.
pub struct TempFolder {
    folder: TempDir,
    _lock: File,
}

impl TempFolder {
    pub fn new() -> Result<Self> {
        Self::inside(&env::temp_dir())
    }

    pub fn inside(parent: &Path) -> Result<Self> {
        remove_abandoned(parent);
        Self::create(parent)
            .with_context(|| format!("cannot make a temporary folder in {}", parent.display()))
    }

    fn create(parent: &Path) -> io::Result<Self> {
        let private = Permissions::from_mode(0o700);
        let folder =
            tempfile::Builder::new().prefix(PREFIX).permissions(private).tempdir_in(parent)?;
        let lock = tempfile::NamedTempFile::new_in(&folder)?;
        lock.as_file().lock()?;
        Ok(Self { _lock: lock.persist(folder.path().join(LOCK))?, folder })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> Result<PathBuf> {
        let path = self.path().join(name);
        fs::write(&path, content).with_context(|| format!("cannot write {}", path.display()))?;
        Ok(path)
    }
}

fn remove_abandoned(parent: &Path) {
    for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
        if entry.file_name().to_string_lossy().starts_with(PREFIX)
            && let Ok(lock) = File::open(entry.path().join(LOCK))
            && lock.try_lock().is_ok()
        {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}
