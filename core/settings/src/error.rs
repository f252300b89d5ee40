use std::{fmt, io};

use serde_saphyr::{Location, Spanned};

use crate::FormatVersion;

#[derive(Debug, thiserror::Error)]
pub enum SettingsError {
    #[error("cannot read {file}: {cause}")]
    Unreadable { file: String, cause: io::Error },
    #[error("{file} is not text in UTF-8, or in UTF-16 with a byte order mark; save it as UTF-8")]
    NotText { file: String },
    #[error(
        "{file} is of format version {found}, and this Plumbline reads up to version {}; upgrade Plumbline",
        FormatVersion::NEWEST
    )]
    Newer { file: String, found: u64 },
    #[error("{file}{}", Located(place, problem))]
    Mistake { file: String, place: Option<Place>, problem: String },
}

impl SettingsError {
    /// A mistake in a value that parsed well, such as a name that refers to nothing.
    pub fn at<T>(value: &Spanned<T>, text: &str, name: &str, problem: impl Into<String>) -> Self {
        let place = Place::of(value.referenced, text.trim_start_matches('\u{feff}'));
        Self::Mistake { file: name.into(), place, problem: problem.into() }
    }
}

/// Lines and columns count from 1.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    pub line: usize,
    pub column: usize,
    pub line_text: String,
}

impl Place {
    pub(crate) fn of(location: Location, text: &str) -> Option<Self> {
        let line = usize::try_from(location.line()).ok()?;
        let column = usize::try_from(location.column()).ok()?.max(1);
        let line_text = text.lines().nth(line.checked_sub(1)?).unwrap_or_default().into();
        Some(Self { line, column, line_text })
    }
}

struct Located<'a>(&'a Option<Place>, &'a str);

impl fmt::Display for Located<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const LONGEST_QUOTED_LINE: usize = 200;
        let problem = printable(self.1);
        let Some(Place { line, column, line_text }) = self.0 else {
            return write!(f, ": {problem}");
        };
        write!(f, ", line {line}, column {column}: {problem}")?;
        if line_text.trim().is_empty() || line_text.len() > LONGEST_QUOTED_LINE {
            return Ok(());
        }
        let caret = format!("{}^", " ".repeat(column - 1));
        write!(f, "\n    {}\n    {caret}", printable(line_text))
    }
}

fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}
