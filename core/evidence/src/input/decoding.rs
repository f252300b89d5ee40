//! Undoes compression and UTF-16, and tells text from what is not.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use bzip2::read::MultiBzDecoder;
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;
use lzma_rust2::XzReader;

use super::{Archive, Bytes, Expansion};
use crate::limits::XZ_MEMORY_KIB;

const BUFFER_BYTES: usize = 256 * 1024;
const SNIFFED_BYTES: u64 = 512;

const UNPACK: &str = "unpack it and give the files or their folder";
const PASTE: &str = "give the text itself";
/// The bytes that begin a format, its name, and what to do about it.
const OTHER_FORMATS: [(&[u8], &str, &str); 6] = [
    (b"7z\xbc\xaf", "a 7z archive", UNPACK),
    (b"Rar!\x1a", "a RAR archive", UNPACK),
    (b"\x04\x22\x4d\x18", "compressed with lz4", UNPACK),
    (b"\x89PNG", "an image", PASTE),
    (b"\xff\xd8\xff", "an image", PASTE),
    (b"%PDF-", "a PDF", PASTE),
];

pub enum Decoded<'a> {
    Text(Box<dyn BufRead + 'a>),
    History(Box<dyn BufRead + 'a>),
    /// It may be anything, and is to be decoded in turn.
    Decompressed(Bytes<'a>),
    Archive(Archive<'a>),
    Other {
        what: &'static str,
        cure: &'static str,
    },
}

pub fn decode<'a>(input: Bytes<'a>, expansion: &'a Expansion) -> io::Result<Decoded<'a>> {
    let (start, input) = sniff(input)?;
    let output: Bytes<'a> = match start[..] {
        [0x1f, 0x8b, ..] => Box::new(MultiGzDecoder::new(input)),
        [b'B', b'Z', b'h', b'1'..=b'9', ..] => Box::new(MultiBzDecoder::new(input)),
        [0xfd, b'7', b'z', b'X', b'Z', ..] => {
            Box::new(XzReader::new_mem_limit(BufReader::new(input), true, XZ_MEMORY_KIB))
        }
        // pzstd begins with a frame that is to be skipped.
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
            Box::new(zstd::Decoder::new(input)?)
        }
        [b'P', b'K', 3, 4, ..] => return Ok(Decoded::Archive(Archive::Zip(input))),
        _ if matches!(start.get(257..263), Some(b"ustar\0" | b"ustar ")) && start.contains(&0) => {
            return Ok(Decoded::Archive(Archive::Tar(input)));
        }
        _ => return text(&start, input),
    };
    Ok(Decoded::Decompressed(expansion.output(output)))
}

fn text<'a>(start: &[u8], input: Bytes<'a>) -> io::Result<Decoded<'a>> {
    if let Some(&(_, what, cure)) = OTHER_FORMATS.iter().find(|it| start.starts_with(it.0)) {
        return Ok(Decoded::Other { what, cure });
    }
    let decoder = DecodeReaderBytesBuilder::new().utf8_passthru(true).build(input);
    let (start, input) = sniff(Box::new(decoder))?;
    if is_binary(&start) {
        return Ok(Decoded::Other { what: "not text", cure: "unpack it, or give the text itself" });
    }
    let text = Box::new(BufReader::with_capacity(BUFFER_BYTES, input));
    let start = String::from_utf8_lossy(&start);
    let is_history =
        start.trim_start_matches('\u{feff}').starts_with(r#"{"format":"plumbline-history""#);
    Ok(if is_history { Decoded::History(text) } else { Decoded::Text(text) })
}

/// One byte in ten of compressed data is a control character that text has no use for.
fn is_binary(start: &[u8]) -> bool {
    let odd = start.iter().filter(|byte| matches!(byte, 1..=6 | 14..=26 | 28..=31));
    odd.count() * 32 > start.len()
}

/// The first bytes, and a reader that still has them.
fn sniff(mut input: Bytes<'_>) -> io::Result<(Vec<u8>, Bytes<'_>)> {
    let mut start = Vec::new();
    input.by_ref().take(SNIFFED_BYTES).read_to_end(&mut start)?;
    Ok((start.clone(), Box::new(Cursor::new(start).chain(input))))
}
