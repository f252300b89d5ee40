//! From bytes to clean lines of text.

mod cleaning;
mod decoding;
mod lines;

pub use decoding::{Decoded, decode};
pub use lines::{Line, Lines};
