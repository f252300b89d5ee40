//! What an environment has created, kept on disk so that another process can use or remove it.

use std::{
    fs::{self, File, TryLockError},
    io::{ErrorKind, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use plumbline_history::Autoscaler;
use serde::{Deserialize, Serialize};

use crate::run::Run;

const VERSION: u32 = 1;

/// Written before each step that creates something. All that the run makes later, such as instances
/// and experiments, is found by its id.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct State {
    version: u32,
    pub account: String,
    pub region: String,
    pub run: Run,
    pub phase: Phase,
    pub autoscaler: Autoscaler,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Phase {
    CreatingStack,
    InstallingChart,
    /// Up for one process, which means to remove it.
    Running,
    /// Up until `plumbline down`.
    Kept,
    Removing,
}

impl State {
    pub fn new(account: String, region: String, run: Run, autoscaler: Autoscaler) -> Self {
        Self { version: VERSION, account, region, run, phase: Phase::CreatingStack, autoscaler }
    }
}

/// One environment's state file, and a lock that the system lets go when its holder dies.
pub(crate) struct Store {
    path: PathBuf,
    lock: File,
}

impl Store {
    pub fn open(folder: &Path) -> Result<Self> {
        let lock = fs::create_dir_all(folder).and_then(|()| File::create(folder.join("lock")));
        let lock = lock.with_context(|| {
            format!(
                "cannot write to {}; set PLUMBLINE_STATE_DIR to another folder",
                folder.display()
            )
        })?;
        Ok(Self { path: folder.join("state.json"), lock })
    }

    /// For creating, changing or removing. False if any other process holds the lock.
    pub fn lock_exclusive(&self) -> Result<bool> {
        self.lock.unlock()?;
        self.acquired(self.lock.try_lock())
    }

    /// For using. False if another process holds the lock alone.
    pub fn lock_shared(&self) -> Result<bool> {
        self.lock.unlock()?;
        self.acquired(self.lock.try_lock_shared())
    }

    fn acquired(&self, attempt: Result<(), TryLockError>) -> Result<bool> {
        match attempt {
            Ok(()) => Ok(true),
            Err(TryLockError::WouldBlock) => Ok(false),
            Err(error) => Err(error).context(format!("cannot lock {}", self.path.display())),
        }
    }

    pub fn read(&self) -> Result<Option<State>> {
        let state = match fs::read(&self.path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            bytes => bytes.map_err(Into::into).and_then(|bytes| parse(&bytes)),
        };
        state.map(Some).with_context(|| {
            format!(
                "cannot read {}; `plumbline sweep` finds its run by tags, and then the file can go",
                self.path.display()
            )
        })
    }

    /// Replaces the file in one step, so that a crash leaves the old state or the new.
    pub fn write(&self, state: &State) -> Result<()> {
        let draft = self.path.with_extension("draft");
        let write = || -> Result<()> {
            let mut file = File::create(&draft)?;
            file.write_all(&serde_json::to_vec_pretty(state)?)?;
            file.sync_all()?;
            Ok(fs::rename(&draft, &self.path)?)
        };
        write().with_context(|| format!("cannot write {}", self.path.display()))
    }

    pub fn advance(&self, state: &mut State, phase: Phase) -> Result<()> {
        state.phase = phase;
        self.write(state)
    }

    pub fn forget(&self) -> Result<()> {
        fs::remove_file(&self.path)
            .with_context(|| format!("cannot remove {}", self.path.display()))
    }
}

fn parse(bytes: &[u8]) -> Result<State> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }
    let Versioned { version } = serde_json::from_slice(bytes)?;
    ensure!(version == VERSION, "it has format {version}, and this Plumbline reads {VERSION}");
    Ok(serde_json::from_slice(bytes)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_damaged_or_newer_file_is_an_error_that_names_it() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open(folder.path()).unwrap();
        for (text, words) in [("{", "EOF"), (r#"{"version": 2}"#, "format 2")] {
            fs::write(&store.path, text).unwrap();
            let error = format!("{:#}", store.read().unwrap_err());
            assert!(error.contains("state.json") && error.contains(words), "{error}");
        }
    }

    #[test]
    fn users_share_an_environment_and_keep_its_remover_out() {
        let folder = tempfile::tempdir().unwrap();
        let [one, two, remover] = [(); 3].map(|()| Store::open(folder.path()).unwrap());
        assert!(one.lock_shared().unwrap() && two.lock_shared().unwrap());
        assert!(!remover.lock_exclusive().unwrap());
        drop((one, two));
        assert!(remover.lock_exclusive().unwrap());
    }
}
