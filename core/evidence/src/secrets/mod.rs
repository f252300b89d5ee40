//! Keeps credentials out of histories, logs and messages.

mod patterns;
mod variables;

pub use variables::{is_public_setting, mask_variable};

/// Why a pod cannot be scheduled takes about a thousand bytes for each pool.
const LONGEST_TEXT: usize = 16_000;
const MASK: &str = "[redacted]";

/// The text without the values given to [`mask_variable`], or anything shaped like a credential.
#[doc(hidden)]
pub fn redact(text: &str) -> String {
    // A reason such as `Underutilized` is judged by its spelling, and is Karpenter's own word.
    let is_reason = text.starts_with(|c: char| c.is_ascii_uppercase())
        && text.contains(|c: char| c.is_ascii_lowercase())
        && text.bytes().all(|byte| byte.is_ascii_alphabetic());
    if is_reason { text.to_owned() } else { patterns::mask(variables::mask(text)) }
}

/// The text without credentials, and cut to a length that a report can show.
pub fn scrub(text: &str) -> String {
    let mut clean = redact(text);
    if clean.len() > LONGEST_TEXT {
        clean.truncate(clean.floor_char_boundary(LONGEST_TEXT));
        clean.push('…');
        clean.shrink_to_fit();
    }
    clean
}
