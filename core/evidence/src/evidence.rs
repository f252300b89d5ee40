//! Takes in files, folders and archives, and hands what they hold to the merge.

use std::{
    fs::File,
    io::{self, BufRead, Read},
    path::{Path, PathBuf},
};

use plumbline_history::{History, Source};
use walkdir::{DirEntry, WalkDir};

use crate::{
    EvidenceError,
    collection::{self, Collections},
    formats,
    input::{Archive, Bytes, Decoded, Expansion, Lines, decode},
    limits::ARCHIVE_DEPTH,
    merge::{Options, Reading, merge},
    parsed::{Dump, Parsed},
    summary::printable,
};

/// The name under which a folder holds its history.
pub const HISTORY_FILE: &str = "history.jsonl";
/// What `check` writes beside it.
const REPORT_FILES: [&str; 6] =
    ["report.json", "report.html", "report.md", "junit.xml", "perfdata.json", "metrics.txt"];

/// Logs and dumps, in any form and order.
#[derive(Default)]
pub struct Evidence {
    parsed: Parsed,
    dumps: Vec<(String, Dump)>,
    saved: Option<(String, History)>,
    collections: Collections,
}

/// What lies around a stream.
#[derive(Clone, Copy)]
struct Packing<'a> {
    expansion: &'a Expansion,
    depth: usize,
    in_archive: bool,
}

impl Evidence {
    /// Reads a file, or every file under a folder. A folder that has a history stands for that.
    pub fn add_path(&mut self, path: &Path) -> Result<(), EvidenceError> {
        if !path.is_dir() {
            return self.add_file(path);
        }
        if let Some(history) = history_in(path) {
            self.add_file(&history)?;
            return self.note_files_beside_result(path);
        }
        let is_shown = |entry: &DirEntry| {
            entry.depth() == 0 || !is_hidden(&entry.file_name().to_string_lossy())
        };
        let walk = WalkDir::new(path).follow_links(true).sort_by_file_name();
        let mut entries = walk.into_iter().filter_entry(is_shown);
        while let Some(entry) = entries.next() {
            let added = match entry {
                Ok(entry) if let Some(history) = history_in(entry.path()) => {
                    entries.skip_current_dir();
                    self.pass_over_saved(name_of(entry.path()), History::open(&history).ok());
                    Ok(())
                }
                Ok(entry) if entry.file_type().is_file() => self.add_file(entry.path()),
                Ok(_) => Ok(()),
                Err(error) if error.loop_ancestor().is_some() => Ok(()),
                Err(error) => Err(
                    cannot_read(error.path().map_or_else(|| name_of(path), name_of))(error.into()),
                ),
            };
            self.go_on_after(added)?;
        }
        Ok(())
    }

    /// An earlier result does not speak for files that may have been added or changed since.
    fn note_files_beside_result(&mut self, folder: &Path) -> Result<(), EvidenceError> {
        let Some((_, history)) = self.saved.as_mut().filter(|(_, it)| is_result_of_check(it))
        else {
            return Ok(());
        };
        for entry in WalkDir::new(folder).min_depth(1).max_depth(1).sort_by_file_name() {
            let entry = entry.map_err(|error| cannot_read(name_of(folder))(error.into()))?;
            let name = entry.file_name().to_string_lossy();
            if !is_hidden(&name)
                && !name.starts_with(HISTORY_FILE)
                && !REPORT_FILES.contains(&&*name)
            {
                let file = name_of(entry.path());
                let unread = format!("{file} lies beside an earlier result; name it to check it");
                history.header.unread.push(unread);
            }
        }
        Ok(())
    }

    /// An earlier check was made from other files, while a run is evidence of its own.
    fn pass_over_saved(&mut self, file: String, history: Option<History>) {
        let what = format!("{file} is a saved result; check it by itself");
        match history.is_some_and(|history| is_result_of_check(&history)) {
            true => self.parsed.summary.notes.push(format!("Skipped: {what}.")),
            false => self.parsed.leave_unread(what),
        }
    }

    /// Among several files, one that cannot be read costs the others nothing.
    fn go_on_after(&mut self, added: Result<(), EvidenceError>) -> Result<(), EvidenceError> {
        match added {
            Err(skipped @ EvidenceError::NotEvidence { .. }) => {
                self.parsed.leave_unread(skipped.to_string());
                Ok(())
            }
            other => other,
        }
    }

    fn add_file(&mut self, path: &Path) -> Result<(), EvidenceError> {
        let name = name_of(path);
        self.add(&name, File::open(path).map_err(cannot_read(name.clone()))?)
    }

    /// Reads a stream, which messages will call `name`.
    pub fn add(&mut self, name: &str, input: impl Read) -> Result<(), EvidenceError> {
        let expansion = Expansion::default();
        self.add_packed(
            name,
            expansion.source(input),
            Packing { expansion: &expansion, depth: 0, in_archive: false },
        )
    }

    fn add_packed<'a>(
        &mut self,
        name: &str,
        input: Bytes<'a>,
        packing: Packing<'a>,
    ) -> Result<(), EvidenceError> {
        let refusal = |what, cure| EvidenceError::NotEvidence { file: name.to_owned(), what, cure };
        if packing.depth > ARCHIVE_DEPTH {
            return Err(refusal("packed too many times over", "unpack it first"));
        }
        let inner = Packing { depth: packing.depth + 1, ..packing };
        match decode(input, packing.expansion).map_err(cannot_read(name.to_owned()))? {
            Decoded::Text(text) => self.add_text(name, text),
            Decoded::Decompressed(input) => self.add_packed(name, input, inner),
            Decoded::Archive(archive) => self.add_archive(name, archive, inner),
            Decoded::History(text) if packing.in_archive => {
                self.pass_over_saved(name.to_owned(), History::read(text, Path::new(name)).ok());
                Ok(())
            }
            Decoded::History(text) => {
                let saved = (name.to_owned(), History::read(text, Path::new(name))?);
                self.saved.replace(saved).map_or(Ok(()), |(history, _)| {
                    Err(EvidenceError::SavedAmongOthers { history, other: name.to_owned() })
                })
            }
            Decoded::Other { what, cure } => Err(refusal(what, cure)),
        }
    }

    fn add_archive(
        &mut self,
        name: &str,
        archive: Archive<'_>,
        packing: Packing<'_>,
    ) -> Result<(), EvidenceError> {
        let files_before = self.dumps.len();
        let unpacked = archive.each_file(name, packing.expansion, &mut |path, content| {
            let name = format!("{name}:{path}");
            let added = match content {
                _ if path.split(['/', '\\']).any(is_hidden) => Ok(()),
                Ok(input) => self.add_packed(&name, input, Packing { in_archive: true, ..packing }),
                Err(cause) => {
                    let unread = format!("{name} cannot be unpacked ({cause}); unpack it first");
                    self.parsed.leave_unread(unread);
                    Ok(())
                }
            };
            self.go_on_after(added)
        });
        if self.dumps.len() > files_before { self.go_on_after(unpacked) } else { unpacked }
    }

    fn add_text(&mut self, name: &str, text: Box<dyn BufRead + '_>) -> Result<(), EvidenceError> {
        if let Some(folder) = collection::folder_of(name) {
            return self.collections.add(folder, name, text);
        }
        let mut lines = Lines::new(name, text);
        formats::read(&mut lines, &mut self.parsed)?;
        if lines.cut_short {
            let unread = format!("{name} ends in the middle of its compressed data; copy it again");
            self.parsed.leave_unread(unread);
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
            (Some((_, mut history)), None) => {
                history.header.unread.extend(self.parsed.unread);
                Ok(Reading { history, summary: None })
            }
            (Some((history, _)), Some((other, _))) => {
                Err(EvidenceError::SavedAmongOthers { history, other: other.clone() })
            }
            (None, _) => {
                let (options, dumps) = self.collections.date(options, self.dumps);
                Ok(self.collections.add_unread(merge(self.parsed, dumps, &options, weigh)?))
            }
        }
    }
}

fn history_in(folder: &Path) -> Option<PathBuf> {
    let names = [HISTORY_FILE.to_owned(), format!("{HISTORY_FILE}.gz")];
    names.into_iter().map(|name| folder.join(name)).find(|path| path.is_file())
}

fn is_result_of_check(history: &History) -> bool {
    history.header.scenario.is_none() && !history.header.coverage.contains(&Source::Claims)
}

fn is_hidden(name: &str) -> bool {
    name.starts_with('.') && ![".", ".."].contains(&name) || name == "__MACOSX"
}

fn name_of(path: &Path) -> String {
    printable(&path.display().to_string())
}

fn cannot_read(file: String) -> impl FnOnce(io::Error) -> EvidenceError {
    |cause| EvidenceError::Io { file, cause }
}
