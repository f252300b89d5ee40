//! Reads a record that is no longer JSON, as when masking a value by hand took a quote with it.

use std::borrow::Cow;

use super::Fields;

impl<'a> Fields<'a> {
    /// Finds each known key by itself, so that damage to one field costs no other.
    pub fn salvaged(mut rest: &'a str) -> Self {
        let mut fields = Self { partial: true, ..Self::default() };
        while let Some((before, after)) = rest.split_once("\":") {
            let key = before.rsplit(['"', ',', '{', ' ']).next().unwrap_or_default();
            rest = after.trim_start();
            // Any other value is not skipped, since its end may be what was lost.
            let is_free_text = ["error", "message", "stacktrace"].contains(&key);
            if let Some(slot) = fields.slot(key).filter(|slot| slot.is_none())
                && let Some((value, after)) = value(rest, is_free_text)
            {
                *slot = Some(value);
                rest = after;
            }
        }
        let name = |reference: Cow<'a, str>| match reference.split_once("\"name\":") {
            Some((_, name)) => Some(Cow::Owned(name.split('"').nth(1)?.to_owned())),
            None => Some(reference),
        };
        Self { claim: fields.claim.and_then(name), node: fields.node.and_then(name), ..fields }
    }
}

/// The value at the start of the text, and what follows it.
fn value(text: &str, is_free_text: bool) -> Option<(Cow<'_, str>, &str)> {
    if text.starts_with('{') {
        let end = text.bytes().take(1024).position(|byte| byte == b'}')?;
        return Some((text[..=end].into(), &text[end + 1..]));
    }
    let text = text.strip_prefix('"')?;
    let mut quotes =
        text.match_indices('"').map(|(at, _)| at).filter(|&at| !text[..at].ends_with('\\'));
    if !is_free_text {
        let end = quotes.next()?;
        return Some((text[..end].into(), &text[end + 1..]));
    }
    // Quotes within it may have lost their backslashes, along with the JSON that they belong to.
    let end = quotes.find(|&at| {
        let (inside, after) = (&text[..at], text[at + 1..].trim_start());
        let is_in_braces =
            || inside.bytes().rev().take(512).find(|byte| b"{}".contains(byte)) == Some(b'{');
        after == "}"
            || after.strip_prefix(',').is_some_and(|it| it.trim_start().starts_with('"'))
                && !is_in_braces()
    });
    let (value, after) = text.split_at(end.unwrap_or(text.len()));
    let value = value.replace("\\\"", "\"").replace("\\n", "\n").replace("\\t", "\t");
    Some((value.into(), after))
}
