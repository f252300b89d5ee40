//! Parts JSON records that were joined with no newline, so that no limit on a line applies to them.

use std::sync::LazyLock;

use regex::bytes::Regex;

/// A shorter line is left whole.
pub const LONG_LINE_BYTES: usize = 64 * 1024;

/// The offsets at which a record follows another. This cannot be inside a JSON string, where the
/// quote would be escaped, or end the string and have no letter after it.
pub fn record_starts(line: &[u8], from: usize) -> impl Iterator<Item = usize> {
    static JOINT: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"\} ?\{"[A-Za-z@_]"#).expect("the pattern is valid"));
    JOINT.find_iter(&line[from..]).map(move |joint| from + joint.end() - r#"{"a"#.len())
}
