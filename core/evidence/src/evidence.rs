//! Takes in files and folders, and hands what they hold to the merge.

use std::{
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
};

use plumbline_history::History;
use walkdir::{DirEntry, WalkDir};

use crate::{
    EvidenceError, formats,
    input::{Decoded, Lines, decode},
    merge::{Options, Reading, merge},
    parsed::{Dump, Parsed},
    summary::printable,
};

/// The name under which a folder holds its history.
pub const HISTORY_FILE: &str = "history.jsonl";

/// Logs and dumps, in any form and order.
#[derive(Default)]
pub struct Evidence {
    parsed: Parsed,
    dumps: Vec<(String, Dump)>,
    saved: Option<(String, History)>,
}

impl Evidence {
    /// Reads a file, or every file under a folder. A folder that has a history stands for that.
    pub fn add_path(&mut self, path: &Path) -> Result<(), EvidenceError> {
        if !path.is_dir() {
            return self.add_file(path);
        }
        if let Some(history) = history_in(path) {
            return self.add_file(&history);
        }
        let is_shown = |entry: &DirEntry| {
            let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
            entry.depth() == 0 || !is_hidden
        };
        let walk = WalkDir::new(path).follow_links(true).sort_by_file_name();
        let mut entries = walk.into_iter().filter_entry(is_shown);
        while let Some(entry) = entries.next() {
            let added = match entry {
                // Such as the report of an earlier check.
                Ok(entry) if history_in(entry.path()).is_some() => {
                    entries.skip_current_dir();
                    let (what, cure) = ("a saved result", "check it by itself");
                    Err(EvidenceError::NotEvidence { file: name_of(entry.path()), what, cure })
                }
                Ok(entry) if entry.file_type().is_file() => self.add_file(entry.path()),
                Ok(_) => Ok(()),
                Err(error) if error.loop_ancestor().is_some() => Ok(()),
                Err(error) => Err(
                    cannot_read(error.path().map_or_else(|| name_of(path), name_of))(error.into()),
                ),
            };
            match added {
                Err(skipped @ EvidenceError::NotEvidence { .. }) => {
                    self.parsed.summary.notes.push(format!("Skipped: {skipped}."));
                }
                other => other?,
            }
        }
        Ok(())
    }

    fn add_file(&mut self, path: &Path) -> Result<(), EvidenceError> {
        let name = name_of(path);
        self.add(&name, File::open(path).map_err(cannot_read(name.clone()))?)
    }

    /// Reads a stream, which messages will call `name`.
    pub fn add(&mut self, name: &str, input: impl Read) -> Result<(), EvidenceError> {
        let text = match decode(input).map_err(cannot_read(name.to_owned()))? {
            Decoded::Text(text) => text,
            Decoded::History(text) => {
                let saved = (name.to_owned(), History::read(text, Path::new(name))?);
                return self.saved.replace(saved).map_or(Ok(()), |(history, _)| {
                    Err(EvidenceError::SavedAmongOthers { history, other: name.to_owned() })
                });
            }
            Decoded::Other { what, cure } => {
                return Err(EvidenceError::NotEvidence { file: name.to_owned(), what, cure });
            }
        };
        let mut lines = Lines::new(name, text);
        formats::read(&mut lines, &mut self.parsed)?;
        if lines.cut_short {
            let note =
                format!("{name} ends in the middle of its compressed data; the rest is lost.");
            self.parsed.summary.notes.push(note);
        }
        self.parsed.summary.files += 1;
        self.parsed.log.end_file();
        let next = self.parsed.dump.successor();
        self.dumps.push((name.to_owned(), std::mem::replace(&mut self.parsed.dump, next)));
        Ok(())
    }

    /// Merges all that was added.
    ///
    /// A log that is too long to hold is shown to `weigh` in parts, each with whole nodes. It
    /// answers with the indices of the records that matter and their weights, and the history
    /// keeps the nodes that weigh most.
    pub fn finish<W: Ord + Copy>(
        self,
        options: &Options,
        weigh: impl FnMut(&History) -> Vec<(usize, W)>,
    ) -> Result<Reading, EvidenceError> {
        match (self.saved, self.dumps.first()) {
            (Some((_, history)), None) => Ok(Reading { history, summary: None }),
            (Some((history, _)), Some((other, _))) => {
                Err(EvidenceError::SavedAmongOthers { history, other: other.clone() })
            }
            (None, _) => merge(self.parsed, self.dumps, options, weigh),
        }
    }
}

fn history_in(folder: &Path) -> Option<PathBuf> {
    let names = [HISTORY_FILE.to_owned(), format!("{HISTORY_FILE}.gz")];
    names.into_iter().map(|name| folder.join(name)).find(|path| path.is_file())
}

fn name_of(path: &Path) -> String {
    printable(&path.display().to_string())
}

fn cannot_read(file: String) -> impl FnOnce(io::Error) -> EvidenceError {
    |cause| EvidenceError::Io { file, cause }
}
