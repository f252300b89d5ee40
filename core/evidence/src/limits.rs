//! Sizes past which input is refused.

pub use plumbline_history::read_limits::LINE_BYTES;
use plumbline_history::read_limits::ReadLimit;

const MIB: usize = 1 << 20;
const LINE_MIB: usize = LINE_BYTES / MIB;

const DOCUMENT_MIB: usize = 64;
pub const DOCUMENT_BYTES: usize = DOCUMENT_MIB * MIB;

/// Archives within archives, and layers of compression around one file.
pub const ARCHIVE_DEPTH: usize = 8;
pub const ARCHIVE_FILES: usize = 100_000;
/// Four times what `xz -9` needs.
pub const XZ_MEMORY_KIB: u32 = 256 << 10;

pub const NESTING: usize = 64;
pub const YAML_ALIASES: usize = 100;
/// Keys and values in one YAML object, and as many again for what its aliases expand to.
pub const YAML_VALUES: usize = 250_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Limit {
    #[error("the line is longer than {LINE_MIB} MiB; if it is JSON, pass it through `jq .`")]
    Line,
    #[error("the document is larger than {DOCUMENT_MIB} MiB; dump one kind at a time, or as YAML")]
    Document,
    #[error("the document is nested deeper than {NESTING} levels; give kubectl's own output")]
    Nesting,
    #[error(
        "the YAML object has more than {YAML_ALIASES} aliases or {YAML_VALUES} values; give kubectl's own output"
    )]
    Yaml,
    #[error("{}", ReadLimit::Decompressed)]
    Decompressed,
}
