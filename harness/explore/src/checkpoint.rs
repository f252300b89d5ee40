//! What an exploration has done so far, from which it resumes.

use std::{
    collections::BTreeMap,
    fs, io,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail};
use plumbline_invariants::Verdict;
use serde::{Deserialize, Serialize};

use crate::step::Step;

const FILE: &str = "exploration.json";
const FORMAT_VERSION: u32 = 1;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Checkpoint {
    version: u32,
    autoscaler: String,
    /// Each scenario's writes when nothing goes wrong.
    pub steps: BTreeMap<String, Vec<Step>>,
    /// By the plan in words.
    pub tried: BTreeMap<String, Verdict>,
    #[serde(rename = "discoveries")]
    pub failing_plans: Vec<FailingPlan>,
    /// Runs started, which numbers their folders.
    #[serde(rename = "trials")]
    pub runs: u64,
}

/// A plan that broke a promise or did harm.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FailingPlan {
    pub plan: PathBuf,
    pub summary: String,
    pub invariant: String,
    pub message: String,
    /// The folder of the run that first showed it.
    pub run: PathBuf,
    pub reproduced: u32,
    pub replays: u32,
}

impl Checkpoint {
    pub fn open(folder: &Path, autoscaler: &str) -> Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let path = folder.join(FILE);
        let text = match fs::read_to_string(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                return Ok(Self {
                    version: FORMAT_VERSION,
                    autoscaler: autoscaler.to_owned(),
                    ..Self::default()
                });
            }
            text => text.with_context(|| format!("cannot read {}", path.display()))?,
        };
        let damaged = || {
            format!("{} is damaged; start over in another folder, given with --out", path.display())
        };
        let Versioned { version } = serde_json::from_str(&text).with_context(damaged)?;
        if version > FORMAT_VERSION {
            bail!(
                "{} has format {version}, which is newer than this Plumbline; upgrade it",
                path.display()
            );
        }
        let checkpoint: Self = serde_json::from_str(&text).with_context(damaged)?;
        if checkpoint.autoscaler != autoscaler {
            bail!(
                "{} explored {}, not {autoscaler}; give another folder with --out",
                path.display(),
                checkpoint.autoscaler
            );
        }
        Ok(checkpoint)
    }

    pub fn save(&self, folder: &Path) -> Result<()> {
        let (draft, path) = (folder.join(format!(".{FILE}")), folder.join(FILE));
        let written = fs::write(&draft, serde_json::to_vec_pretty(self)?)
            .and_then(|()| fs::rename(&draft, &path));
        written.with_context(|| format!("cannot write {}", path.display()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_checkpoint_resumes_only_for_the_same_autoscaler() {
        let folder = tempfile::tempdir().unwrap();
        let mut checkpoint = Checkpoint::open(folder.path(), "reference").unwrap();
        checkpoint.tried.insert("a plan".to_owned(), Verdict::Held);
        checkpoint.save(folder.path()).unwrap();

        assert_eq!(Checkpoint::open(folder.path(), "reference").unwrap().tried, checkpoint.tried);
        let error = Checkpoint::open(folder.path(), "Karpenter v1.14.0").unwrap_err().to_string();
        assert!(error.contains("explored reference"), "{error}");
    }
}
