//! A report as each kind of reader wants it.

mod html;
mod junit;
pub(crate) mod markdown;
mod openmetrics;
mod perfdata;
mod tables;
pub mod terminal;

use crate::Report;

type Render = fn(&Report) -> String;

pub(crate) const JSON: &str = "report.json";

/// Each file's name and content. JSON is first, since it shows that the others are ours.
pub(crate) const ALL: [(&str, Render); 6] = [
    (JSON, Report::to_json),
    ("report.html", html::render),
    ("junit.xml", junit::render),
    ("report.md", markdown::render),
    ("perfdata.json", perfdata::render),
    ("metrics.txt", openmetrics::render),
];
