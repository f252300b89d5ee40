//! The lines of a file that are not blank, with room to look ahead.

use std::{
    collections::VecDeque,
    io::{self, BufRead},
};

use plumbline_history::read_limits::ReadLimit;

use super::{cleaning::clean, glued};
use crate::{
    EvidenceError, Place,
    limits::{self, Limit},
};

#[derive(Clone, Debug)]
pub struct Line {
    pub number: usize,
    pub text: String,
}

impl Line {
    pub fn indent(&self) -> usize {
        self.text.len() - self.text.trim_start_matches([' ', '\t']).len()
    }
}

pub struct Lines<'a> {
    input: Box<dyn BufRead + 'a>,
    file: &'a str,
    number: usize,
    after_carriage_return: bool,
    /// How many lines that are not blank have been read from the input.
    fetched: usize,
    /// The next line is the last.
    returned: Vec<Line>,
    /// Records that were parted from a long line, and what came after the last of them.
    parted: VecDeque<Vec<u8>>,
    unfinished: Option<Vec<u8>>,
    /// The compressed data ended early.
    pub cut_short: bool,
}

impl<'a> Lines<'a> {
    pub fn new(file: &'a str, input: Box<dyn BufRead + 'a>) -> Self {
        Self {
            input,
            file,
            number: 0,
            after_carriage_return: false,
            fetched: 0,
            returned: Vec::new(),
            parted: VecDeque::new(),
            unfinished: None,
            cut_short: false,
        }
    }

    /// How many lines have been taken and not given back.
    pub fn taken(&self) -> usize {
        self.fetched - self.returned.len()
    }

    pub fn next(&mut self) -> Result<Option<Line>, EvidenceError> {
        if let Some(line) = self.returned.pop() {
            return Ok(Some(line));
        }
        while let Some(bytes) = self.next_bytes()? {
            let text = String::from_utf8(bytes)
                .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned());
            let text = clean(text);
            if !text.trim_start().is_empty() {
                self.fetched += 1;
                return Ok(Some(Line { number: self.number, text }));
            }
        }
        Ok(None)
    }

    pub fn next_if(
        &mut self,
        wanted: impl FnOnce(&Line) -> bool,
    ) -> Result<Option<Line>, EvidenceError> {
        let mut line = self.next()?;
        let unwanted = line.take_if(|line| !wanted(line));
        self.give_back(unwanted);
        Ok(line)
    }

    pub fn peek(&mut self) -> Result<Option<&Line>, EvidenceError> {
        self.next_if(|_| false)?;
        Ok(self.returned.last())
    }

    /// They will be read again, in this order.
    pub fn give_back(
        &mut self,
        lines: impl IntoIterator<Item = Line, IntoIter: DoubleEndedIterator>,
    ) {
        self.returned.extend(lines.into_iter().rev());
    }

    pub fn place(&self, line: usize) -> Place {
        Place { file: self.file.to_owned(), line }
    }

    pub fn past(&self, limit: Limit, line: usize) -> EvidenceError {
        EvidenceError::PastLimit { place: self.place(line), limit }
    }

    /// A line ends with LF, CRLF or CR.
    fn next_bytes(&mut self) -> Result<Option<Vec<u8>>, EvidenceError> {
        if let Some(record) = self.parted.pop_front() {
            return Ok(Some(record));
        }
        self.number += usize::from(self.unfinished.is_none());
        let mut line = self.unfinished.take().unwrap_or_default();
        let mut searched = 0;
        while !self.cut_short {
            let buffer = match self.input.fill_buf() {
                Ok([]) => break,
                Ok(buffer) => buffer,
                Err(error) => {
                    self.recover(error)?;
                    continue;
                }
            };
            if std::mem::take(&mut self.after_carriage_return) && buffer[0] == b'\n' {
                self.input.consume(1);
                continue;
            }
            let end = memchr::memchr2(b'\n', b'\r', buffer);
            let taken = end.unwrap_or(buffer.len());
            line.extend_from_slice(&buffer[..taken]);
            self.after_carriage_return = buffer.get(taken) == Some(&b'\r');
            self.input.consume(taken + usize::from(end.is_some()));
            if line.len() > glued::LONG_LINE_BYTES
                && let Some(rest) = self.part(&line, std::mem::replace(&mut searched, line.len()))
            {
                match end {
                    Some(_) => self.parted.push_back(rest),
                    None => self.unfinished = Some(rest),
                }
                return Ok(self.parted.pop_front());
            }
            if line.len() > limits::LINE_BYTES {
                return Err(self.past(Limit::Line, self.number));
            }
            if end.is_some() {
                return Ok(Some(line));
            }
        }
        Ok((!line.is_empty()).then_some(line))
    }

    /// Queues the records that another follows, if there are any, and returns the rest.
    fn part(&mut self, line: &[u8], searched: usize) -> Option<Vec<u8>> {
        let mut start = 0;
        for next in glued::record_starts(line, searched) {
            self.parted.push_back(line[std::mem::replace(&mut start, next)..next].to_vec());
        }
        (start > 0).then(|| line[start..].to_vec())
    }

    fn recover(&mut self, cause: io::Error) -> Result<(), EvidenceError> {
        if ReadLimit::behind(&cause) == Some(ReadLimit::Decompressed) {
            return Err(self.past(Limit::Decompressed, self.number));
        }
        match cause.kind() {
            io::ErrorKind::Interrupted => {}
            io::ErrorKind::UnexpectedEof => self.cut_short = true,
            _ => return Err(EvidenceError::Io { file: self.file.to_owned(), cause }),
        }
        Ok(())
    }
}
