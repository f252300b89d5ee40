//! A report as each kind of reader wants it.

mod html;
mod junit;
pub(crate) mod markdown;
mod openmetrics;
mod perfdata;
mod rehearsal;
mod tables;
pub mod terminal;
mod troubles;

use crate::{Report, stored::Stored};

/// What a command can print.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Styled for a terminal, so print it through `anstream`.
    Text,
    Json,
    Markdown,
}

impl Report {
    pub fn render(&self, format: Format) -> String {
        match format {
            Format::Text => terminal::summary(self),
            Format::Json => self.json(),
            Format::Markdown => markdown::render(self),
        }
    }
}

type Render = fn(&Report) -> String;

pub(crate) const JSON: &str = "report.json";

/// Each file's name and content. JSON is first, since it shows that the others are ours.
pub(crate) const ALL: [(&str, Render); 6] = [
    (JSON, Report::json),
    ("report.html", html::render),
    ("junit.xml", junit::render),
    ("report.md", markdown::render),
    ("perfdata.json", perfdata::render),
    ("metrics.txt", openmetrics::render),
];
