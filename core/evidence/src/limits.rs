//! Sizes past which input is refused.

const MIB: usize = 1 << 20;

const LINE_MIB: usize = 16;
pub const LINE_BYTES: usize = LINE_MIB * MIB;

const DOCUMENT_MIB: usize = 64;
pub const DOCUMENT_BYTES: usize = DOCUMENT_MIB * MIB;

pub const NESTING: usize = 64;
pub const YAML_ALIASES: usize = 100;
/// Keys and values in one YAML object, and as many again for what its aliases expand to.
pub const YAML_VALUES: usize = 250_000;

const DECOMPRESSED_GIB: u64 = 8;
pub const DECOMPRESSED_BYTES: u64 = DECOMPRESSED_GIB << 30;
/// Even a log of one repeated line stays under this, and deflate cannot go far past 1,000.
pub const EXPANSION: u64 = 500;
pub const EXPANSION_ALLOWED_BYTES: u64 = 16 * MIB as u64;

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
    #[error(
        "the gzip data grows past {DECOMPRESSED_GIB} GiB, or to over {EXPANSION} times its size; if it really is a log, decompress it first"
    )]
    Decompressed,
}
