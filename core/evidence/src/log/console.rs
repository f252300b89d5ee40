//! The console encoding: time, level, logger, an optional caller, message, and a JSON object.

use super::{Fields, level_named};

const MOST_OBJECTS_IN_A_MESSAGE: usize = 16;

/// A record without its object counts as partial, since every release adds at least its commit.
pub fn parse(line: &str) -> Option<Fields<'_>> {
    let (time, rest) = match word(line) {
        (first, rest) if crate::time::parse(first).is_some() => (Some(first), rest),
        _ => (None, line),
    };
    let (level, rest) = word(rest);
    level_named(level)?;
    let (logger, mut rest) = word(rest);
    if let (caller, after) = word(rest)
        && caller.contains(".go:")
    {
        rest = after;
    }
    // A message can hold JSON too, so the fields are the first object that reaches the end.
    let (message, fields) = rest
        .match_indices("{\"")
        .take(MOST_OBJECTS_IN_A_MESSAGE)
        .filter_map(|(at, _)| Some((&rest[..at], Fields::from_json(&rest[at..])?)))
        .find(|(message, fields)| {
            message.ends_with('\t')
                || fields.commit.is_some()
                || fields.claim.is_some()
                || fields.node.is_some()
        })
        .unwrap_or_else(|| {
            let message = rest.trim_start().split('\t').next().unwrap_or_default();
            let damaged = rest.find("{\"commit\"").map_or("", |at| &rest[at..]);
            (message.trim_end_matches('{'), Fields::salvaged(damaged))
        });
    Some(Fields {
        time: time.map(Into::into),
        level: Some(level.into()),
        logger: Some(logger.into()),
        message: Some(message.trim().into()),
        ..fields
    })
}

fn word(text: &str) -> (&str, &str) {
    let text = text.trim_start();
    text.split_once(char::is_whitespace).unwrap_or((text, ""))
}
