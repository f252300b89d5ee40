//! Log records among prefixes, glued together, or wrapped over several lines.

use super::{Reader, Taken, is_boundary, json::Scanner, pattern};
use crate::{
    EvidenceError,
    input::Line,
    log::{Fields, console},
    time::{self, ParsedTime},
};

/// How every JSON record of the controller begins.
pub const RECORD_START: &str = "{\"level\":";
const MOST_WRAPPED_LINES: usize = 100;

pub fn starts_record(text: &str) -> bool {
    text.contains(RECORD_START) || console_start(text).is_some()
}

/// Where the time, level and logger of a console record begin, unless that is inside JSON.
fn console_start(text: &str) -> Option<usize> {
    let before_json = text.find('{').map_or(text, |brace| &text[..brace]);
    console_head().find(before_json).map(|head| head.start())
}

fn console_head() -> &'static regex::Regex {
    pattern!(
        r"(?-u)(?:\d{4}-\d\d-\d\dT[0-9:.]+(?:Z|[+-][0-9:]+)\s+|\b)",
        r"(?:DEBUG|INFO|WARN|ERROR|DPANIC|PANIC|FATAL)\s+(?:controller|webhook|fallback)[\w.-]*(?:\s|$)",
    )
}

impl Reader<'_, '_> {
    /// The common case, and the one that must be fast: any prefix, then one record.
    pub(super) fn whole_json_record(&mut self, text: &str) -> bool {
        let Some((prefix, json)) = text.find('{').map(|brace| text.split_at(brace)) else {
            return false;
        };
        let Some(fields) = Fields::from_json(json).filter(Fields::is_karpenters) else {
            return false;
        };
        self.parsed.log.add(&fields, || time::within(prefix));
        true
    }

    pub(super) fn console_record(&mut self, line: &Line) -> Taken {
        let Some(start) = console_start(&line.text) else { return Ok(false) };
        let has_fields = |text: &str| {
            let record = text[start..].trim_end_matches([' ', '|']);
            record.ends_with('}') && console::parse(record).is_some_and(|fields| !fields.partial)
        };
        let rejoined = self.rejoin(&line.text, &line.text, has_fields)?;
        Ok(self.console_text(rejoined.as_deref().unwrap_or(&line.text), None))
    }

    /// Reads every console record in the text.
    pub(super) fn console_text(&mut self, text: &str, collected: Option<ParsedTime>) -> bool {
        let Some(first) = console_start(text) else { return false };
        let mut starts = console_head().find_iter(&text[first..]).map(|head| first + head.start());
        let mut start = starts.next();
        while let Some(from) = start {
            start = starts.next();
            let record = text[from..start.unwrap_or(text.len())].trim_end_matches([' ', '|']);
            let Some(fields) = console::parse(record) else { continue };
            let repaired = fields.partial.then(|| with_repaired_fields(record)).flatten();
            let fields = match repaired.as_deref().and_then(console::parse) {
                Some(repaired) => Fields { partial: true, ..repaired },
                None => fields,
            };
            self.parsed.log.add(&fields, || time::within(&text[..first]).or(collected));
        }
        true
    }

    /// `start`, which ends the line `first`, with the lines that it was wrapped over. If no number
    /// of lines makes it whole, they are left to be read by themselves.
    pub(super) fn rejoin(
        &mut self,
        first: &str,
        start: &str,
        mut is_whole: impl FnMut(&str) -> bool,
    ) -> Result<Option<String>, EvidenceError> {
        let mut joined = start.to_owned();
        let mut pieces = Vec::new();
        let mut width = first.chars().count();
        let mut widest = self.wrap_width;
        while !is_whole(&joined) {
            let fits =
                pieces.len() < MOST_WRAPPED_LINES && joined.len() < crate::limits::LINE_BYTES;
            let Some(piece) = self.lines.next_if(|line| fits && !is_boundary(&line.text))? else {
                self.lines.give_back(pieces);
                return Ok(None);
            };
            // A row that is one short of the others ended in a space, which copying dropped.
            if width + 1 == widest && !joined.ends_with(' ') {
                joined.push(' ');
            }
            widest = widest.max(width);
            width = piece.text.chars().count();
            joined.push_str(without_runtime_prefix(&piece.text));
            pieces.push(piece);
        }
        self.wrap_width = widest;
        Ok(Some(joined))
    }
}

/// A container runtime splits a long line, and puts its prefix before each piece.
fn without_runtime_prefix(text: &str) -> &str {
    pattern!(r"^\S+ std(?:out|err) [PF] ").find(text).map_or(text, |prefix| &text[prefix.end()..])
}

/// A console record whose fields were cut short, with those that are whole.
fn with_repaired_fields(record: &str) -> Option<String> {
    let (head, fields) = record.split_at(record.find("{\"commit\"").or(record.rfind("\t{\""))?);
    let mut scanner = Scanner::default();
    scanner.feed(fields.trim_start()).ok()?;
    Some(format!("{head} {}", scanner.into_json()))
}
