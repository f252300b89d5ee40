//! JSON files that name their format and its version.

use std::{
    fs,
    io::{self, Read, Write},
    path::Path,
};

use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::RunError;

/// Starts the name of a file that is still being written.
pub(crate) const UNFINISHED: &str = ".unfinished";

const LARGEST_GIB: u64 = 1;

pub(crate) trait Stored: Serialize + DeserializeOwned {
    const FORMAT: &'static str;
    const VERSION: u32 = 1;

    fn json(&self) -> String {
        labelled(Self::FORMAT, Self::VERSION, self)
    }

    fn save(&self, path: &Path) -> io::Result<()> {
        replace(path, &self.json())
    }

    fn load(path: &Path) -> Result<Self, RunError> {
        serde_json::from_slice(&Self::readable_bytes(path)?)
            .map_err(|cause| RunError::Damaged { path: path.into(), cause })
    }

    /// For a file within what is known to be a run.
    fn load_part(path: &Path) -> Result<Self, RunError> {
        Self::load(path).map_err(|error| match error {
            RunError::NotARun { .. } => {
                RunError::not_whole(path, &format!("it is not a {}", Self::FORMAT))
            }
            other => other,
        })
    }

    /// The file's content, once its label shows that this Plumbline can read it.
    fn readable_bytes(path: &Path) -> Result<Vec<u8>, RunError> {
        #[derive(Deserialize)]
        struct Label {
            format: Option<String>,
            version: Option<u32>,
        }
        let mut bytes = read(path)?;
        if bytes.starts_with("\u{feff}".as_bytes()) {
            bytes.drain(..'\u{feff}'.len_utf8());
        }
        let label: Label = serde_json::from_slice(&bytes)
            .map_err(|cause| RunError::Damaged { path: path.into(), cause })?;
        match label.version.filter(|_| label.format.as_deref() == Some(Self::FORMAT)) {
            None => Err(RunError::NotARun { path: path.into() }),
            Some(found) if found > Self::VERSION => Err(RunError::Newer {
                path: path.into(),
                format: Self::FORMAT,
                found,
                newest: Self::VERSION,
            }),
            Some(_) => Ok(bytes),
        }
    }
}

pub(crate) fn read(path: &Path) -> Result<Vec<u8>, RunError> {
    let (largest, mut bytes) = (LARGEST_GIB << 30, Vec::new());
    let file = fs::File::open(path).map_err(RunError::io(path))?;
    if file.metadata().map_err(RunError::io(path))?.len() > largest {
        return Err(RunError::not_whole(path, &format!("it is larger than {LARGEST_GIB} GiB")));
    }
    file.take(largest).read_to_end(&mut bytes).map_err(RunError::io(path))?;
    Ok(bytes)
}

pub(crate) fn labelled(format: &'static str, version: u32, body: &impl Serialize) -> String {
    #[derive(Serialize)]
    struct Labelled<'a, T> {
        format: &'static str,
        version: u32,
        #[serde(flatten)]
        body: &'a T,
    }
    pretty(&Labelled { format, version, body })
}

pub(crate) fn pretty(value: &impl Serialize) -> String {
    serde_json::to_string_pretty(value).expect("every map here has string keys") + "\n"
}

/// A reader, or another process that writes the same file, never sees half of it.
pub(crate) fn replace(path: &Path, content: &str) -> io::Result<()> {
    let unfinished = path.with_file_name(format!("{UNFINISHED}-{:016x}", fastrand::u64(..)));
    fs::File::create_new(&unfinished)
        .and_then(|mut file| file.write_all(content.as_bytes()))
        .and_then(|()| fs::rename(&unfinished, path))
        .map_err(|cause| {
            let _ = fs::remove_file(&unfinished);
            failed("write", path, cause)
        })
}

pub(crate) fn failed(verb: &str, path: &Path, cause: io::Error) -> io::Error {
    io::Error::new(cause.kind(), format!("cannot {verb} {}: {cause}", path.display()))
}
