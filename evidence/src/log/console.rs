//! The console encoding: time, level, logger, an optional caller, message, and a JSON object.

use super::{Fields, level_named};

pub fn parse(line: &str) -> Option<Fields<'_>> {
    let (time, rest) = word(line);
    let (level, rest) = word(rest);
    level_named(level)?;
    time.parse::<jiff::Timestamp>().ok()?;
    let (logger, mut rest) = word(rest);
    if let (caller, after) = word(rest)
        && caller.contains(".go:")
    {
        rest = after;
    }
    // A message can hold JSON too, so the fields are the first object that reaches the end.
    let (message, fields) = rest
        .match_indices("{\"")
        .find_map(|(at, _)| Some((&rest[..at], Fields::from_json(&rest[at..])?)))
        .unwrap_or((rest, Fields::default()));
    Some(Fields {
        time: Some(time.into()),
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
