//! What was read, and what was not.

use std::{fmt, sync::LazyLock};

use plumbline_history::count;
use regex::Regex;
use serde::Serialize;

use crate::secrets::scrub;

const SHOWN_CHARACTERS: usize = 160;

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Summary {
    pub files: usize,
    pub log_records: usize,
    /// Kubernetes objects and EC2 instances.
    pub objects: usize,
    pub events: usize,
    pub unread_lines: usize,
    pub first_unread: Option<Unread>,
    /// What had to be assumed or left out.
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Place {
    pub file: String,
    pub line: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Unread {
    #[serde(flatten)]
    pub place: Place,
    /// The start of the line, without credentials or control characters.
    pub text: String,
}

impl Unread {
    pub(crate) fn new(place: Place, line: &str) -> Self {
        // Nothing is known about this line, so whatever could be a key is taken for one.
        static KEY: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?i-u)((?:password|secret|token)[a-z_]*: +)[!-~]+|[a-z0-9+/]{40,}=*")
                .expect("the pattern is valid")
        });
        let scrubbed = scrub(line.trim());
        let masked = KEY.replace_all(&scrubbed, "${1}[redacted]");
        let mut text = printable(&masked);
        if let Some((cut, _)) = text.char_indices().nth(SHOWN_CHARACTERS) {
            text.replace_range(cut.., "…");
        }
        Self { place, text }
    }
}

pub(crate) fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, line {}", self.file, self.line)
    }
}

impl fmt::Display for Unread {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.place, self.text)
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let found =
            [(self.log_records, "log record"), (self.objects, "object"), (self.events, "event")];
        let found: Vec<_> = found
            .into_iter()
            .filter(|&(number, _)| number > 0)
            .map(|(number, noun)| count(number, noun))
            .collect();
        writeln!(f, "Read {} from {}.", found.join(", "), count(self.files, "file"))?;
        if let Some(first) = &self.first_unread {
            writeln!(
                f,
                "Could not read {}. The first is {first}",
                count(self.unread_lines, "line")
            )?;
        }
        self.notes.iter().try_for_each(|note| writeln!(f, "{note}"))
    }
}
