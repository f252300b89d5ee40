//! Creates and deletes the cluster, and remembers that it is Plumbline's.

use std::{
    fs::{self, File},
    io::{ErrorKind, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use plumbline_shared_cluster::state_folder;
use plumbline_world::Progress;
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use crate::{Settings, access::Access, program::Program};

const FORMAT: u32 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClusterStatus {
    Absent,
    Ours,
    /// Plumbline began to create it.
    Unfinished,
    Foreign,
}

/// Written before the cluster is created.
#[derive(Serialize, Deserialize)]
struct State {
    format: u32,
    /// Added once it is up. It tells our cluster from a later one of the same name.
    ca_pem: Option<String>,
}

pub struct Ownership {
    kind: Program,
    folder: PathBuf,
}

impl Ownership {
    pub fn of(settings: &Settings) -> Result<Self> {
        let cluster = settings.cluster.0.clone();
        let folder = state_folder("kind", &cluster)?;
        Ok(Self { kind: Program { cluster, kubeconfig: folder.join("kubeconfig") }, folder })
    }

    pub fn name(&self) -> &str {
        &self.kind.cluster
    }

    pub fn kubeconfig(&self) -> &Path {
        &self.kind.kubeconfig
    }

    /// Keeps other processes from creating or deleting a cluster, until the file is dropped.
    pub async fn lock(&self) -> Result<File> {
        let parent = self.folder.parent().unwrap_or(&self.folder).to_owned();
        let failure = format!("cannot use {}; set PLUMBLINE_STATE_DIR", parent.display());
        let lock = move || {
            fs::create_dir_all(&parent)?;
            let folder = File::open(&parent)?;
            folder.lock().map(|()| folder)
        };
        tokio::task::spawn_blocking(lock).await?.context(failure)
    }

    pub async fn status(&self) -> Result<ClusterStatus> {
        if !self.kind.cluster_exists().await? {
            return Ok(ClusterStatus::Absent);
        }
        let Some(state) = self.read_state()? else { return Ok(ClusterStatus::Foreign) };
        let Some(ca_pem) = state.ca_pem else { return Ok(ClusterStatus::Unfinished) };
        // A cluster that is too dead to tell is taken to be the one in the state file.
        let Ok(text) = self.kind.kubeconfig_text().await else { return Ok(ClusterStatus::Ours) };
        let is_same = Access::from_kubeconfig(&text).await?.ca_pem == ca_pem;
        Ok(if is_same { ClusterStatus::Ours } else { ClusterStatus::Foreign })
    }

    pub async fn create(&self, settings: &Settings, progress: &Progress) -> Result<()> {
        progress(&format!("Creating the kind cluster {}", self.name()));
        self.write_state(None)?;
        self.kind.create(settings, progress).await?;
        self.write_state(Some(self.access().await?.ca_pem))
    }

    /// Also writes [`Self::kubeconfig`] anew, since a restarted engine can move the port.
    pub async fn access(&self) -> Result<Access> {
        let text = self.kind.kubeconfig_text().await?;
        self.write(self.kubeconfig(), text.as_bytes())?;
        Access::from_kubeconfig(&text).await
    }

    /// Deletes the cluster if it is ours, and forgets it in any case.
    pub async fn remove(&self, progress: &Progress) -> Result<()> {
        let name = self.name();
        match self.status().await? {
            ClusterStatus::Absent => progress(&format!("There is no kind cluster {name}")),
            ClusterStatus::Foreign => {
                progress(&format!("Plumbline did not create the kind cluster {name}, so it stays"));
            }
            ClusterStatus::Ours | ClusterStatus::Unfinished => {
                progress(&format!("Deleting the kind cluster {name}"));
                self.kind.delete().await?;
                let remains = self.kind.cluster_exists().await?;
                ensure!(!remains, "the kind cluster {name} is still there after its deletion");
            }
        }
        match fs::remove_dir_all(&self.folder) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            removed => removed.with_context(|| format!("cannot remove {}", self.folder.display())),
        }
    }

    fn state_path(&self) -> PathBuf {
        self.folder.join("state.json")
    }

    fn read_state(&self) -> Result<Option<State>> {
        let path = self.state_path();
        let read = || {
            let state: State = serde_json::from_slice(&fs::read(&path)?)?;
            ensure!(state.format <= FORMAT, "a newer Plumbline wrote it");
            Ok(state)
        };
        path.exists().then(read).transpose().with_context(|| {
            format!(
                "cannot use {}; delete it, and the cluster with `kind delete cluster`",
                path.display()
            )
        })
    }

    fn write_state(&self, ca_pem: Option<String>) -> Result<()> {
        self.write(&self.state_path(), &serde_json::to_vec(&State { format: FORMAT, ca_pem })?)
    }

    /// Whole or not at all, and for this user's eyes only.
    fn write(&self, path: &Path, bytes: &[u8]) -> Result<()> {
        let write = || {
            fs::create_dir_all(&self.folder)?;
            let mut file = NamedTempFile::new_in(&self.folder)?;
            file.write_all(bytes)?;
            anyhow::Ok(file.persist(path).map(drop)?)
        };
        write().with_context(|| format!("cannot write {}", path.display()))
    }
}
