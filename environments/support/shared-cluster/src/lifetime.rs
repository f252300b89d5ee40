use std::path::PathBuf;

use anyhow::{Context, Result};
use async_trait::async_trait;
use etcetera::BaseStrategy;
use plumbline_world::{Environment, Progress};

/// How the life of a cluster is tied to this process.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lifetime {
    /// `up` creates it if it is absent, and then `down` removes it.
    Run,
    /// `up` creates it if it is absent, and `down` leaves it unless `up` failed.
    Keep,
    /// `up` fails if it is absent, and `down` leaves it.
    Borrow,
}

/// An environment whose cluster can outlive the process.
#[async_trait]
pub trait Persistent: Environment {
    /// Checks what can be checked without creating anything.
    async fn preflight(&self, progress: &Progress) -> Result<()>;

    /// Removes what any earlier process left. It needs no `up`, and can be repeated.
    async fn remove(&mut self, progress: &Progress) -> Result<()>;
}

/// Where an environment keeps what a later process must know. The folder may not exist yet.
pub fn state_folder(kind: &str, name: &str) -> Result<PathBuf> {
    let root = match std::env::var_os("PLUMBLINE_STATE_DIR").filter(|root| !root.is_empty()) {
        Some(root) => std::path::absolute(root)?,
        None => {
            let user = etcetera::choose_base_strategy()
                .context("there is no home folder; set PLUMBLINE_STATE_DIR")?;
            user.state_dir().unwrap_or_else(|| user.data_dir()).join("plumbline")
        }
    };
    Ok(root.join(kind).join(name))
}
