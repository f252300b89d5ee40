//! Tells whether downloaded files are still as they were installed.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    io,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    time::SystemTime,
};

use flate2::CrcReader;
use serde::{Deserialize, Serialize};

const FILE: &str = "checksums.json";
const FORMAT: u32 = 1;

/// They find accidents. A download is checked against its SHA-256 before it is installed.
#[doc(hidden)]
#[derive(Serialize, Deserialize)]
pub struct Checksums {
    format: u32,
    files: BTreeMap<PathBuf, Checksum>,
}

#[derive(Serialize, Deserialize)]
struct Checksum {
    size: u64,
    modified: SystemTime,
    executable: bool,
    crc32: u32,
}

impl Checksums {
    /// `files` are relative to `folder`.
    pub fn write(folder: &Path, files: impl IntoIterator<Item = PathBuf>) -> io::Result<()> {
        let mut all = Self { format: FORMAT, files: BTreeMap::new() };
        for file in files {
            let path = folder.join(&file);
            let found = path.metadata()?;
            let checksum = Checksum {
                size: found.len(),
                modified: found.modified()?,
                executable: is_executable(&found),
                crc32: crc32(&path)?,
            };
            all.files.insert(file, checksum);
        }
        fs::write(folder.join(FILE), serde_json::to_vec_pretty(&all)?)
    }

    /// Absent for a folder that has none in this format.
    pub fn read(folder: &Path) -> Option<Self> {
        let all: Self = serde_json::from_slice(&fs::read(folder.join(FILE)).ok()?).ok()?;
        (all.format == FORMAT).then_some(all)
    }

    /// The first file that is missing or has changed.
    pub fn damaged_in(&self, folder: &Path) -> Option<PathBuf> {
        let mut files = self.files.iter().map(|(file, checksum)| (folder.join(file), checksum));
        files.find(|(path, checksum)| !checksum.fits(path).unwrap_or(false)).map(|(path, _)| path)
    }
}

impl Checksum {
    /// The programs are hundreds of megabytes, so one that nothing has written to is not read.
    fn fits(&self, path: &Path) -> io::Result<bool> {
        let found = path.metadata()?;
        Ok(found.len() == self.size
            && (is_executable(&found) || !self.executable)
            && (found.modified()? == self.modified || crc32(path)? == self.crc32))
    }
}

fn is_executable(file: &fs::Metadata) -> bool {
    file.mode() & 0o111 != 0
}

fn crc32(path: &Path) -> io::Result<u32> {
    let mut reader = CrcReader::new(File::open(path)?);
    io::copy(&mut reader, &mut io::sink())?;
    Ok(reader.crc().sum())
}
