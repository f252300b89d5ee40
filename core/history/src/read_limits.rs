//! Sizes past which every reader, of histories and of logs alike, refuses its input.

use std::io::{self, Read};

use flate2::read::MultiGzDecoder;

const LINE_MIB: usize = 16;
pub const LINE_BYTES: usize = LINE_MIB << 20;

const DECOMPRESSED_GIB: u64 = 8;
/// Even a log of one repeated line stays under this, and deflate cannot go far past 1,000.
const EXPANSION: u64 = 500;
const EXPANSION_ALLOWED_BYTES: u64 = 16 << 20;

pub const GZIP_MAGIC: &[u8] = b"\x1f\x8b";

/// Travels inside an [`io::Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ReadLimit {
    #[error("line {0} is longer than {LINE_MIB} MiB; restore the file or run the scenario again")]
    Line(usize),
    #[error(
        "the compressed data grows past {DECOMPRESSED_GIB} GiB, or to over {EXPANSION} times its size; if it really is that large, decompress it first"
    )]
    Decompressed,
}

impl ReadLimit {
    pub fn behind(error: &io::Error) -> Option<Self> {
        error.get_ref()?.downcast_ref().copied()
    }
}

/// How many bytes may come of this many compressed ones.
pub fn most_decompressed(compressed: u64) -> u64 {
    compressed.saturating_mul(EXPANSION).clamp(EXPANSION_ALLOWED_BYTES, DECOMPRESSED_GIB << 30)
}

/// Decompresses until the output is out of proportion, then fails with a [`ReadLimit`].
pub struct Gunzip<R> {
    output: MultiGzDecoder<io::Take<R>>,
    produced: u64,
}

impl<R: Read> Gunzip<R> {
    pub fn new(input: R) -> Self {
        // `take` is here to count.
        Self { output: MultiGzDecoder::new(input.take(u64::MAX)), produced: 0 }
    }
}

impl<R: Read> Read for Gunzip<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.output.read(buffer)?;
        self.produced += read as u64;
        let consumed = u64::MAX - self.output.get_ref().limit();
        if self.produced > most_decompressed(consumed) {
            return Err(io::Error::other(ReadLimit::Decompressed));
        }
        Ok(read)
    }
}
