//! The folder that a collection is written to.

use std::{
    fs::{self, File},
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail};
use plumbline_evidence::Collection;

pub struct Folder {
    path: PathBuf,
    /// Those that are written so far. They are removed unless the collection is finished.
    files: Vec<String>,
}

impl Folder {
    /// What the folder holds, which must all be an earlier collection's. `check` would take
    /// anything else for a part of the new one.
    pub fn earlier_files(path: &Path) -> Result<Vec<PathBuf>> {
        let unusable = || format!("cannot use {}; give --out another folder", path.display());
        let entries = match fs::read_dir(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries.with_context(unusable)?,
        };
        let earlier = File::open(path.join(Collection::FILE)).ok();
        let earlier = earlier.and_then(|file| Collection::read(Collection::FILE, file).ok());
        let mut files = Vec::new();
        for entry in entries {
            let entry = entry.with_context(unusable)?;
            let name = entry.file_name().to_string_lossy().into_owned();
            let is_ours = |it: &Collection| name == Collection::FILE || it.files.contains(&name);
            if earlier.as_ref().is_some_and(is_ours) {
                files.push(entry.path());
            } else if !name.starts_with('.') {
                bail!(
                    "{} holds {name}, which is no part of a collection; give --out a new folder",
                    path.display()
                );
            }
        }
        Ok(files)
    }

    pub fn take_over(path: &Path) -> Result<Self> {
        for file in Self::earlier_files(path)? {
            fs::remove_file(&file).with_context(|| format!("cannot remove {}", file.display()))?;
        }
        fs::create_dir_all(path).with_context(|| format!("cannot create {}", path.display()))?;
        Ok(Self { path: path.into(), files: Vec::new() })
    }

    pub fn write(
        &mut self,
        name: &str,
        fill: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
    ) -> Result<()> {
        // The names of pods and kinds come from the server.
        let name = name.replace(|c: char| !c.is_ascii_alphanumeric() && !"-.".contains(c), "_");
        let path = self.path.join(&name);
        self.files.push(name);
        let written = File::create(&path).map(BufWriter::new).and_then(|mut file| {
            fill(&mut file)?;
            file.flush()
        });
        written.with_context(|| format!("cannot write {}", path.display()))
    }

    pub fn finish(mut self, mut collection: Collection) -> Result<Collection> {
        collection.files = self.files.clone();
        self.write(Collection::FILE, |file| collection.write(file))?;
        self.files.clear();
        Ok(collection)
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        // The failure that led here is the one to tell.
        self.files.iter().for_each(|name| drop(fs::remove_file(self.path.join(name))));
    }
}
