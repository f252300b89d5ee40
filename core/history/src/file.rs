//! The file is JSON Lines: a first line that holds the header, then one record a line.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read, Write},
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use crate::{
    Header, Interner, Record,
    read_limits::{GZIP_MAGIC, Gunzip, LINE_BYTES, ReadLimit},
};

const FORMAT: &str = "plumbline-history";
const FORMAT_VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct FirstLine<H> {
    format: String,
    version: u32,
    header: H,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct History {
    pub header: Header,
    pub records: Vec<Record>,
}

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error("cannot read {}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
    #[error("{} is not a Plumbline history; give a run's folder or one of its histories", path.display())]
    NotAHistory { path: PathBuf },
    #[error(
        "{} is a history of format {found}, and this Plumbline reads up to format {FORMAT_VERSION}; upgrade Plumbline",
        path.display()
    )]
    Newer { path: PathBuf, found: u32 },
    #[error("{}, line {line}: the record is damaged ({cause}); restore the file or run the scenario again", path.display())]
    Damaged { path: PathBuf, line: usize, cause: serde_json::Error },
}

impl ReadError {
    #[doc(hidden)]
    pub fn is_past_limit(&self) -> bool {
        matches!(self, Self::Io { cause, .. } if ReadLimit::behind(cause).is_some())
    }
}

impl History {
    /// Reads a history, gzipped or not. A last line that a kill cut short is left out.
    pub fn open(path: &Path) -> Result<Self, ReadError> {
        HistoryReader::open(path)?.into_history()
    }

    /// As [`History::open`], with `path` naming the input in errors.
    pub fn read(input: impl BufRead, path: &Path) -> Result<Self, ReadError> {
        HistoryReader::new(input, path)?.into_history()
    }

    pub fn write(&self, mut output: impl Write) -> io::Result<()> {
        write_header(&mut output, &self.header)?;
        self.records.iter().try_for_each(|record| write_line(&mut output, record))
    }
}

/// A history's records one by one, for one that is too long to hold.
#[doc(hidden)]
pub struct HistoryReader<'a> {
    pub header: Header,
    input: Box<dyn BufRead + 'a>,
    path: PathBuf,
    line: Vec<u8>,
    number: usize,
    interner: Interner,
}

impl<'a> HistoryReader<'a> {
    pub fn open(path: &Path) -> Result<Self, ReadError> {
        let file = File::open(path).map_err(|cause| ReadError::Io { path: path.into(), cause })?;
        Self::new(BufReader::new(file), path)
    }

    fn new(mut input: impl BufRead + 'a, path: &Path) -> Result<Self, ReadError> {
        let start = input.fill_buf().map_err(|cause| ReadError::Io { path: path.into(), cause })?;
        let input: Box<dyn BufRead + 'a> = match start.starts_with(GZIP_MAGIC) {
            true => Box::new(BufReader::new(Gunzip::new(input))),
            false => Box::new(input),
        };
        let (header, line, interner) = Default::default();
        let mut reader = Self { header, input, path: path.into(), line, number: 0, interner };
        reader.next_line()?;
        reader.header = read_header(&reader.line, path)?;
        Ok(reader)
    }

    pub fn into_history(mut self) -> Result<History, ReadError> {
        let records = self.by_ref().collect::<Result<_, _>>()?;
        Ok(History { header: self.header, records })
    }

    fn next_line(&mut self) -> Result<usize, ReadError> {
        self.line.clear();
        self.number += 1;
        match self.input.by_ref().take(LINE_BYTES as u64 + 1).read_until(b'\n', &mut self.line) {
            Ok(read) if read > LINE_BYTES => Err(io::Error::other(ReadLimit::Line(self.number))),
            read => read,
        }
        .map_err(|cause| ReadError::Io { path: self.path.clone(), cause })
    }

    fn next_record(&mut self) -> Result<Option<Record>, ReadError> {
        while self.next_line()? > 0 {
            match serde_json::from_slice::<Record>(&self.line) {
                Ok(mut record) => {
                    self.interner.apply(&mut record.event);
                    return Ok(Some(record));
                }
                Err(_) if !self.line.ends_with(b"\n") || self.line.trim_ascii().is_empty() => {}
                Err(cause) => {
                    let (path, line) = (self.path.clone(), self.number);
                    return Err(ReadError::Damaged { path, line, cause });
                }
            }
        }
        Ok(None)
    }
}

impl Iterator for HistoryReader<'_> {
    type Item = Result<Record, ReadError>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_record().transpose()
    }
}

fn read_header(line: &[u8], path: &Path) -> Result<Header, ReadError> {
    let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
    let first = serde_json::from_slice::<FirstLine<serde_json::Value>>(line)
        .ok()
        .filter(|first| first.format == FORMAT)
        .ok_or_else(|| ReadError::NotAHistory { path: path.into() })?;
    if first.version > FORMAT_VERSION {
        return Err(ReadError::Newer { path: path.into(), found: first.version });
    }
    serde_json::from_value(first.header).map_err(|cause| ReadError::Damaged {
        path: path.into(),
        line: 1,
        cause,
    })
}

pub(crate) fn write_header(output: &mut impl Write, header: &Header) -> io::Result<()> {
    write_line(output, &FirstLine { format: FORMAT.into(), version: FORMAT_VERSION, header })
}

/// One write a line, so that a kill can damage only the last.
pub(crate) fn write_line(output: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(value)?;
    line.push(b'\n');
    output.write_all(&line)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Event, Script};

    fn sample() -> (History, Vec<u8>) {
        let step = |second, text: &str| Record {
            at: jiff::Timestamp::from_second(second).unwrap(),
            event: Event::Script(Script::Step(text.into())),
        };
        let history =
            History { header: Header::default(), records: vec![step(1, "a"), step(2, "é")] };
        let mut bytes = Vec::new();
        history.write(&mut bytes).unwrap();
        (history, bytes)
    }

    fn read(bytes: &[u8]) -> Result<History, ReadError> {
        History::read(bytes, Path::new("h.jsonl"))
    }

    #[test]
    fn a_history_cut_anywhere_after_its_header_keeps_its_whole_records() {
        let (history, bytes) = sample();
        let header_end = bytes.iter().position(|&byte| byte == b'\n').unwrap();
        for cut in header_end..bytes.len() {
            let kept = read(&bytes[..cut]).unwrap().records;
            let whole_lines = bytes[header_end + 1..=cut].iter().filter(|&&b| b == b'\n').count();
            assert_eq!(kept, history.records[..whole_lines], "cut at {cut}");
        }
    }

    #[test]
    fn an_editors_marks_change_nothing() {
        let (history, bytes) = sample();
        let edited =
            format!("\u{feff}{}\r\n", String::from_utf8(bytes).unwrap().replace('\n', "\r\n"));
        assert_eq!(read(edited.as_bytes()).unwrap(), history);
    }

    #[test]
    fn damage_in_the_middle_is_reported_with_its_line() {
        let text = String::from_utf8(sample().1).unwrap().replace("\"a\"", "a");
        assert!(matches!(read(text.as_bytes()), Err(ReadError::Damaged { line: 2, .. })));
    }

    #[test]
    fn an_endless_line_is_refused() {
        let (_, bytes) = sample();
        let endless = BufReader::new(bytes.as_slice().chain(io::repeat(b'x')));
        let error = History::read(endless, Path::new("h.jsonl")).unwrap_err();
        assert!(error.is_past_limit() && error.to_string().contains("line 4 is longer"), "{error}");
    }

    #[test]
    fn a_newer_format_is_refused_by_name() {
        let newer = br#"{"format":"plumbline-history","version":2,"header":7}"#;
        assert!(matches!(read(newer), Err(ReadError::Newer { found: 2, .. })));
    }
}
