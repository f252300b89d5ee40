//! The files in a tar or zip archive. None is written under its own name.

use std::io::{self, BufReader, Read};

use plumbline_history::read_limits::most_decompressed;
use zip::ZipArchive;

use super::{Bytes, Expansion};
use crate::{EvidenceError, summary::printable};

/// Every Office document has it.
const OFFICE_INDEX: &str = "[Content_Types].xml";
const COPY_AGAIN: &str = "copy it again";

pub enum Archive<'a> {
    Tar(Bytes<'a>),
    Zip(Bytes<'a>),
}

type Done = Result<(), EvidenceError>;
/// Gets a file's path and content, or why that cannot be had.
type Visit<'v> = &'v mut dyn FnMut(&str, Result<Bytes<'_>, String>) -> Done;

impl Archive<'_> {
    /// Fails with [`EvidenceError::NotEvidence`] where the rest cannot be unpacked.
    pub fn each_file(self, name: &str, expansion: &Expansion, visit: Visit<'_>) -> Done {
        let unpacking = Unpacking { name, expansion };
        match self {
            Self::Tar(input) => unpacking.tar(input, visit),
            Self::Zip(input) => unpacking.zip(input, visit),
        }
    }
}

struct Unpacking<'a> {
    name: &'a str,
    expansion: &'a Expansion,
}

impl Unpacking<'_> {
    fn tar(&self, input: Bytes<'_>, visit: Visit<'_>) -> Done {
        let damaged = |_| self.refusal("a tar archive that is damaged or cut short", COPY_AGAIN);
        let mut archive = tar::Archive::new(input);
        // So that archives which were joined, and the checksum of the compression, are read too.
        archive.set_ignore_zeros(true);
        for entry in archive.entries().map_err(damaged)? {
            let entry = entry.map_err(damaged)?;
            self.expansion.count_file().map_err(|cause| self.failure(cause))?;
            let path = printable(&String::from_utf8_lossy(&entry.path_bytes()));
            let kind = entry.header().entry_type();
            if kind.is_gnu_sparse() {
                visit(&path, Ok(self.expansion.output(entry)))?;
            } else if kind.is_file() || kind.is_contiguous() {
                visit(&path, Ok(Box::new(entry)))?;
            }
        }
        Ok(())
    }

    /// A zip archive has its index at its end, and a stream cannot go back from there.
    fn zip(&self, input: Bytes<'_>, visit: Visit<'_>) -> Done {
        let damaged = || self.refusal("a zip archive that is damaged or cut short", COPY_AGAIN);
        let mut copy = tempfile::tempfile().map_err(|cause| self.failure(cause))?;
        io::copy(&mut input.take(most_decompressed(u64::MAX)), &mut copy)
            .map_err(|cause| self.failure(cause))?;
        let mut archive = ZipArchive::new(BufReader::new(copy)).map_err(|_| damaged())?;
        if archive.index_for_name(OFFICE_INDEX).is_some() {
            return Err(self.refusal("a workbook or a document", "save it as CSV or as text"));
        }
        for index in 0..archive.len() {
            self.expansion.count_file().map_err(|cause| self.failure(cause))?;
            let entry = archive.by_index_data(index).map_err(|_| damaged())?;
            if entry.is_file() {
                let path = printable(&String::from_utf8_lossy(entry.name_raw()));
                let file = archive.by_index(index).map_err(|cause| cause.to_string());
                visit(&path, file.map(|file| self.expansion.output(file)))?;
            }
        }
        Ok(())
    }

    /// The libraries report a limit that was passed as damage.
    fn refusal(&self, what: &'static str, cure: &'static str) -> EvidenceError {
        match self.expansion.check() {
            Ok(()) => EvidenceError::NotEvidence { file: self.name.to_owned(), what, cure },
            Err(cause) => self.failure(cause),
        }
    }

    fn failure(&self, cause: io::Error) -> EvidenceError {
        EvidenceError::Io { file: self.name.to_owned(), cause }
    }
}
