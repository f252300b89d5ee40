use std::{
    io,
    path::{Path, PathBuf},
};

/// Why a run could not be read or merged.
#[derive(Debug, thiserror::Error)]
pub enum RunError {
    #[error("cannot use {}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
    #[error("{} is not a Plumbline run; give the folder that `plumbline run --out` wrote", path.display())]
    NotARun { path: PathBuf },
    #[error(
        "{} is a {format} of format {found}, and this Plumbline reads up to format {newest}; upgrade Plumbline",
        path.display()
    )]
    Newer { path: PathBuf, format: &'static str, found: u32, newest: u32 },
    #[error("{} is damaged ({cause}); restore it or run again", path.display())]
    Damaged { path: PathBuf, cause: serde_json::Error },
    #[error(transparent)]
    Write(io::Error),
    #[error(transparent)]
    History(#[from] plumbline_history::ReadError),
    #[error("cannot merge {}: {why}", path.display())]
    Unmergeable { path: PathBuf, why: String },
}

impl RunError {
    pub(crate) fn io(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io { path: path.into(), cause }
    }

    /// `why` ends with the cure.
    pub(crate) fn refused(path: &Path, why: &str) -> Self {
        Self::io(path)(io::Error::new(io::ErrorKind::InvalidData, why))
    }

    pub(crate) fn not_whole(path: &Path, what: &str) -> Self {
        Self::refused(path, &format!("{what}; restore the run's own, or run again"))
    }
}
