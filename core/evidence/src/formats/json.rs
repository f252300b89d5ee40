//! Finds where a JSON value ends, over as many lines as it takes, and mends one that was cut.

use std::borrow::Cow;

use memchr::memmem;

use super::{Reader, Taken, is_elision, logs, pattern, shell};
use crate::{
    EvidenceError,
    input::Line,
    limits::{self, Limit},
    time,
};

/// Copies one object or array, without the control characters and stray commas that JSON forbids.
#[derive(Default)]
pub struct Scanner {
    json: String,
    closers: Vec<char>,
    in_string: bool,
    escaped: bool,
    /// The length of `json` after its last whole member.
    whole_up_to: usize,
}

impl Scanner {
    /// Returns what is left of the text once the value has ended.
    pub fn feed<'t>(&mut self, text: &'t str) -> Result<&'t str, Limit> {
        for (at, character) in text.char_indices() {
            self.push(character);
            if self.closers.len() > limits::NESTING {
                return Err(Limit::Nesting);
            }
            if self.closers.is_empty() {
                return Ok(&text[at + character.len_utf8()..]);
            }
        }
        if self.json.len() > limits::DOCUMENT_BYTES { Err(Limit::Document) } else { Ok("") }
    }

    fn push(&mut self, character: char) {
        if self.in_string {
            self.in_string = self.escaped || character != '"';
            self.escaped = !self.escaped && character == '\\';
            return self.json.push(if character < ' ' { ' ' } else { character });
        }
        match character {
            ' ' | '\t' => return,
            '"' => self.in_string = true,
            '{' => self.closers.push('}'),
            '[' => self.closers.push(']'),
            '}' | ']' => {
                self.closers.pop();
                self.json.truncate(self.json.trim_end_matches(',').len());
            }
            ',' => self.whole_up_to = self.json.len(),
            _ => {}
        }
        self.json.push(character);
        if matches!(character, '{' | '[' | '}' | ']') {
            self.whole_up_to = self.json.len();
        }
    }

    pub fn is_whole(&self) -> bool {
        self.closers.is_empty()
    }

    /// The value, closed after its last whole member if it was cut.
    pub fn into_json(mut self) -> String {
        if !self.is_whole() {
            // The start of an error is worth having, unlike that of a name.
            let member = self.json[self.whole_up_to..].trim_start_matches(',');
            if self.in_string
                && ["\"error\":", "\"stacktrace\":"].iter().any(|key| member.starts_with(key))
            {
                self.json.truncate(self.json.trim_end_matches('\\').len());
                self.json.push('"');
            } else {
                self.json.truncate(self.whole_up_to);
            }
            self.json.extend(self.closers.iter().rev());
        }
        self.json
    }

    /// Whether a line goes on with a value that is spread over lines.
    fn continues_with(&self, line: &Line) -> bool {
        let text = line.text.trim();
        if self.in_string {
            return text != "```"
                && !text.starts_with(logs::RECORD_START)
                && !shell::is_command(text);
        }
        let takes_a_value = self.closers.last() == Some(&']') || self.json.ends_with(':');
        match text.starts_with(['{', '[']) {
            true => takes_a_value || is_elision(text),
            false => {
                is_elision(text)
                    || pattern!(r#"^(?:["}\],]|(?:-?[\d.]+|true|false|null),?$)"#).is_match(text)
            }
        }
    }
}

impl Reader<'_, '_> {
    /// Reads the JSON values that begin on this line.
    pub(super) fn json(&mut self, line: &Line) -> Taken {
        let Some(start) = value_start(&line.text) else { return Ok(false) };
        let collected = time::within(&line.text[..start]);
        let text = unescaped(&line.text[start..]);
        let mut rest = &*text;
        let mut taken = false;
        // One search through the line serves all its values.
        let mut records = memmem::find_iter(text.as_bytes(), logs::RECORD_START).peekable();
        loop {
            let offset = text.len() - rest.len();
            while records.next_if(|&record| record <= offset).is_some() {}
            let next_record = records.peek().map(|record| record - offset);
            let (scanner, after) = self.scan(line, rest, next_record)?;
            let (partial, json) = (!scanner.is_whole(), scanner.into_json());
            let read = self.json_text(&json, collected, partial);
            if !read {
                self.inspect_unread(line, &json);
            }
            taken |= read;
            match value_start(after) {
                Some(next) => rest = &after[next..],
                None => return Ok(taken),
            }
        }
    }

    /// The value at the start of `text`, and what follows it on the same line.
    fn scan<'t>(
        &mut self,
        line: &Line,
        text: &'t str,
        next_record: Option<usize>,
    ) -> Result<(Scanner, &'t str), EvidenceError> {
        let mut scanner = Scanner::default();
        let glued_at = next_record.filter(|_| !starts_with_whole_value(text));
        let (own, glued) = text.split_at(glued_at.unwrap_or(text.len()));
        let after = scanner.feed(own).map_err(|limit| self.lines.past(limit, line.number))?;
        if scanner.is_whole() || !glued.is_empty() {
            return Ok((scanner, &text[own.len() - after.len()..]));
        }
        if own.trim_end().chars().all(|character| "{[ ".contains(character)) {
            self.scan_following_lines(&mut scanner)?;
        } else if let Some(rejoined) = self.rejoin_value(line, own)? {
            scanner = rejoined;
        }
        Ok((scanner, ""))
    }

    fn scan_following_lines(&mut self, scanner: &mut Scanner) -> Result<(), EvidenceError> {
        while !scanner.is_whole() {
            let Some(line) = self.lines.next_if(|line| scanner.continues_with(line))? else {
                break;
            };
            if scanner.in_string {
                scanner.push(' ');
            } else if is_elision(&line.text) {
                continue;
            }
            let after = scanner.feed(line.text.trim());
            let after = after.map_err(|limit| self.lines.past(limit, line.number))?;
            let after = (!after.is_empty()).then(|| Line { text: after.to_owned(), ..line });
            self.lines.give_back(after);
        }
        Ok(())
    }

    fn rejoin_value(&mut self, line: &Line, start: &str) -> Result<Option<Scanner>, EvidenceError> {
        let mut scanner = Scanner::default();
        let mut fed = 0;
        let rejoined = self.rejoin(&line.text, start, |joined| {
            let unseen = &joined[std::mem::replace(&mut fed, joined.len())..];
            scanner.feed(unseen).is_ok() && scanner.is_whole()
        })?;
        // The quotes and braces of unrelated lines can balance those of a record that was cut.
        let is_json = || serde_json::from_str::<serde::de::IgnoredAny>(&scanner.json).is_ok();
        Ok((rejoined.is_some() && is_json()).then_some(scanner))
    }
}

fn value_start(text: &str) -> Option<usize> {
    pattern!(r#"^\s*(?:\[\s*)+(?:\{|$)|\{\s*(?:\\?"|$)"#)
        .find(text)
        .map(|found| found.end() - found.as_str().trim_start().len())
}

fn starts_with_whole_value(text: &str) -> bool {
    // As a `Value`, whose depth is limited, so that a line of open records is not read over and over.
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<serde_json::Value>();
    matches!(values.next(), Some(Ok(_)))
}

/// JSON from inside a CSV cell or a JSON string that lost its surroundings.
fn unescaped(text: &str) -> Cow<'_, str> {
    if text.starts_with("{\"\"") {
        text.replace("\"\"", "\"").into()
    } else if text.starts_with("{\\\"") {
        pattern!(r#"\\(["\\])"#).replace_all(text, "$1")
    } else {
        text.into()
    }
}
