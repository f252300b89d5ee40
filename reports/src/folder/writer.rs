//! Holds a run's folder while results go into it, and marks them complete last.

use std::{io, path::Path};

use super::{
    FolderLock, Recorded, RunFolder, SCENARIOS, ScenarioFolder, create_folder,
    manifest::{ExpectedHistory, MANIFEST, Manifest, State},
    scenario::folder_name,
};
use crate::stored::Stored;

/// Until [`RunWriter::complete`], no reader finds the run green.
#[doc(hidden)]
#[derive(Debug)]
pub struct RunWriter {
    folder: RunFolder,
    /// The one scenario that a test process adds.
    scenario: Option<String>,
    _locks: Vec<FolderLock>,
}

impl RunWriter {
    /// Locks the folder for one run. An earlier run there stops counting at once, but keeps its
    /// histories until [`RunWriter::begin`], so that a mistyped command destroys none.
    pub fn take_over(path: &Path) -> io::Result<Self> {
        let unusable = |cause: io::Error| {
            io::Error::new(cause.kind(), format!("{cause}; give another folder with --out"))
        };
        let folder = RunFolder::create(path).map_err(unusable)?;
        let lock = FolderLock::exclusive(path)?;
        let _turn = folder.take_turn();
        folder.remove_reports().map_err(unusable)?;
        let writer = Self { folder, scenario: None, _locks: vec![lock] };
        if let Err(cause) = writer.start_manifest(State::Starting) {
            // A full disk takes no mark, but still lets the earlier run be removed.
            let _ = writer.folder.remove_results();
            return Err(unusable(cause));
        }
        Ok(writer)
    }

    /// Removes the earlier run.
    pub fn begin(&self) -> io::Result<()> {
        let _turn = self.folder.take_turn();
        self.folder.remove_results()?;
        self.start_manifest(State::Running)
    }

    /// Adds one scenario to a folder that other test processes share, in place of its last result.
    pub fn join(path: &Path, scenario: &str) -> io::Result<Self> {
        let folder = RunFolder::create(path)?;
        let shared = FolderLock::shared(path)?;
        let own = path.join(SCENARIOS).join(folder_name(scenario, 1));
        create_folder(&own)?;
        let locks = vec![shared, FolderLock::exclusive(&own)?];
        folder.update(|manifest| {
            folder.refuse_superseded(manifest).map_err(io::Error::other)?;
            manifest.running.insert(scenario.into());
            Ok(())
        })?;
        Ok(Self { folder, scenario: Some(scenario.into()), _locks: locks })
    }

    pub fn folder(&self) -> &RunFolder {
        &self.folder
    }

    /// Notes what each history holds, and that nothing more is to come, teardown included.
    pub fn complete(&self) -> io::Result<()> {
        let planned = Manifest::of(&self.folder).map_err(io::Error::other)?.scenarios;
        let mut written = Vec::<(_, ExpectedHistory)>::new();
        for name in planned.into_keys() {
            let folder = ScenarioFolder::at(self.folder.path.join(SCENARIOS).join(&name));
            if self.scenario.as_ref().is_none_or(|own| folder_name(own, 1) == name) {
                let recorded = Recorded::at(&folder.history()).map_err(io::Error::other)?;
                written.push((name, recorded.expected()));
            }
        }
        self.folder.update(|manifest| {
            manifest.scenarios.extend(written);
            match &self.scenario {
                Some(own) => _ = manifest.running.remove(own),
                None => manifest.state = State::Complete,
            }
            Ok(())
        })
    }

    fn start_manifest(&self, state: State) -> io::Result<()> {
        Manifest { state, ..Manifest::default() }.save(&self.folder.path.join(MANIFEST))
    }
}
