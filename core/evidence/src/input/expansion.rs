//! Holds all that is unpacked from one file, however deeply, to one limit.

use std::{
    cell::Cell,
    io::{self, Read},
};

use plumbline_history::read_limits::{ReadLimit, most_decompressed};

use super::Bytes;
use crate::limits::ARCHIVE_FILES;

#[derive(Default)]
pub struct Expansion {
    consumed: Cell<u64>,
    produced: Cell<u64>,
    files: Cell<usize>,
}

struct Counted<'a, R> {
    input: R,
    count: &'a Cell<u64>,
    expansion: &'a Expansion,
}

impl Expansion {
    /// The file as it was given.
    pub fn source<'a>(&'a self, input: impl Read + 'a) -> Bytes<'a> {
        Box::new(Counted { input, count: &self.consumed, expansion: self })
    }

    /// What a decompressor makes of it. Reading fails once that is out of proportion.
    pub fn output<'a>(&'a self, input: impl Read + 'a) -> Bytes<'a> {
        Box::new(Counted { input, count: &self.produced, expansion: self })
    }

    pub fn count_file(&self) -> io::Result<()> {
        self.files.update(|files| files + 1);
        self.check()
    }

    pub fn check(&self) -> io::Result<()> {
        if self.produced.get() > most_decompressed(self.consumed.get()) {
            Err(io::Error::other(ReadLimit::Decompressed))
        } else if self.files.get() > ARCHIVE_FILES {
            let cure = "give only the logs and dumps";
            Err(io::Error::other(format!("it holds over {ARCHIVE_FILES} files; {cure}")))
        } else {
            Ok(())
        }
    }
}

impl<R: Read> Read for Counted<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.input.read(buffer)?;
        self.count.update(|count| count + read as u64);
        self.expansion.check().map(|()| read)
    }
}
