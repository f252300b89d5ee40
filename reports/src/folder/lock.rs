//! Advisory locks on folders. They take no space on disk, and end with their process.

use std::{
    fs::{File, TryLockError},
    io,
    path::Path,
};

/// Holds nothing where the file system cannot lock a folder.
#[doc(hidden)]
#[derive(Debug)]
pub struct FolderLock(Option<File>);

impl FolderLock {
    /// Fails at once if anyone else holds the folder.
    pub fn exclusive(path: &Path) -> io::Result<Self> {
        Self::attempt(path, File::try_lock)
    }

    pub(super) fn shared(path: &Path) -> io::Result<Self> {
        Self::attempt(path, File::try_lock_shared)
    }

    pub(super) fn wait_for(path: &Path) -> Self {
        Self(File::open(path).ok().filter(|folder| folder.lock().is_ok()))
    }

    fn attempt(path: &Path, lock: fn(&File) -> Result<(), TryLockError>) -> io::Result<Self> {
        let Ok(folder) = File::open(path) else { return Ok(Self(None)) };
        match lock(&folder) {
            Ok(()) => Ok(Self(Some(folder))),
            Err(TryLockError::Error(_)) => Ok(Self(None)),
            Err(TryLockError::WouldBlock) => Err(io::Error::new(
                io::ErrorKind::ResourceBusy,
                format!(
                    "another run is writing to {}; wait for it to end, or choose another folder",
                    path.display()
                ),
            )),
        }
    }
}

impl Drop for FolderLock {
    /// Closing is not enough while a child that another thread has forked shares the descriptor.
    fn drop(&mut self) {
        if let Some(folder) = &self.0 {
            let _ = folder.unlock();
        }
    }
}
