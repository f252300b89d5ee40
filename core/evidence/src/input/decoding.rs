//! Undoes gzip and UTF-16, and tells text from what is not.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use plumbline_history::read_limits::{GZIP_MAGIC, Gunzip};

const BUFFER_BYTES: usize = 256 * 1024;
const SNIFFED_BYTES: u64 = 512;

const UNPACK: &str = "unpack it and give the files or their folder";
const PASTE: &str = "give the text itself";
/// The offset and bytes that mark a format, its name, and what to do about it.
const OTHER_FORMATS: [(usize, &[u8], &str, &str); 9] = [
    (0, b"PK\x03\x04", "a zip archive or a workbook", "unpack it, or save it as CSV"),
    (257, b"ustar", "a tar archive", UNPACK),
    (0, GZIP_MAGIC, "gzipped twice", UNPACK),
    (0, b"\x28\xb5\x2f\xfd", "compressed with zstd", UNPACK),
    (0, b"\xfd7zXZ", "compressed with xz", UNPACK),
    (4, b"1AY&SY", "compressed with bzip2", UNPACK),
    (0, b"\x89PNG", "an image", PASTE),
    (0, b"\xff\xd8\xff", "an image", PASTE),
    (0, b"%PDF-", "a PDF", PASTE),
];

type Bytes<'a> = Box<dyn Read + 'a>;

pub enum Decoded<'a> {
    Text(Box<dyn BufRead + 'a>),
    History(Box<dyn BufRead + 'a>),
    Other { what: &'static str, cure: &'static str },
}

pub fn decode<'a>(input: impl Read + 'a) -> io::Result<Decoded<'a>> {
    let (mut start, mut input) = sniff(Box::new(input))?;
    if start.starts_with(GZIP_MAGIC) {
        (start, input) = sniff(Box::new(Gunzip::new(input)))?;
    }
    for (offset, magic, what, cure) in OTHER_FORMATS {
        if start.get(offset..).is_some_and(|bytes| bytes.starts_with(magic)) {
            return Ok(Decoded::Other { what, cure });
        }
    }
    let decoder = DecodeReaderBytesBuilder::new().utf8_passthru(true).build(input);
    let (start, input) = sniff(Box::new(decoder))?;
    let text = Box::new(BufReader::with_capacity(BUFFER_BYTES, input));
    let start = String::from_utf8_lossy(&start);
    let is_history =
        start.trim_start_matches('\u{feff}').starts_with(r#"{"format":"plumbline-history""#);
    Ok(if is_history { Decoded::History(text) } else { Decoded::Text(text) })
}

/// The first bytes, and a reader that still has them.
fn sniff(mut input: Bytes<'_>) -> io::Result<(Vec<u8>, Bytes<'_>)> {
    let mut start = Vec::new();
    input.by_ref().take(SNIFFED_BYTES).read_to_end(&mut start)?;
    Ok((start.clone(), Box::new(Cursor::new(start).chain(input))))
}
