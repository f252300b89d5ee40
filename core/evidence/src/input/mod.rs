//! From bytes to clean lines of text.

mod archives;
mod cleaning;
mod decoding;
mod expansion;
mod glued;
mod lines;

pub use archives::Archive;
pub use decoding::{Decoded, decode};
pub use expansion::Expansion;
pub use lines::{Line, Lines};

pub type Bytes<'a> = Box<dyn std::io::Read + 'a>;
