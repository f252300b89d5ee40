//! A rehearsal in the manner of `terraform plan`. A terminal shows the end, so the worst comes last.

use plumbline_invariants::Verdict;

use super::{BOLD, DIM, failure, indented, style, titled};
use crate::{
    Report,
    formats::rehearsal::{self, Section},
    text,
};

/// Nothing for a report of something else.
pub(super) fn blocks(report: &Report) -> Vec<String> {
    let Some(rehearsal) = &report.rehearsal else { return Vec::new() };
    let mut blocks = Vec::from_iter(rehearsal::background(rehearsal).iter().rev().map(section));
    blocks.push(titled("Fleet", &rehearsal::fleet(rehearsal)));
    blocks.extend(rehearsal::results(rehearsal).iter().rev().map(section));
    blocks.push(format!("{BOLD}{}{BOLD:#}", text::line(&rehearsal::plan(rehearsal))));
    blocks
}

/// The timelines of what the lists only name, and why it came to no end.
pub(super) fn details(report: &Report) -> impl Iterator<Item = String> {
    let harms = report.rehearsal.as_ref().map(|it| it.harms().join(", "));
    let has_more =
        move |it: &&crate::ScenarioReport| !it.problems().is_empty() || it.reason != harms;
    report.failures().into_iter().filter(has_more).map(failure)
}

fn section(section: &Section) -> String {
    let (sign, heading, tone) = match section.tone {
        Verdict::Violated => ("!", style(section.tone), style(section.tone)),
        Verdict::Skipped => ("-", BOLD, DIM),
        _ => ("~", style(section.tone), style(section.tone)),
    };
    let lines = section
        .first_lines()
        .into_iter()
        .map(|it| format!("{tone}{sign}{tone:#} {}\n", text::line(&it)));
    format!("{heading}{}{heading:#}\n{}", section.title, indented(&String::from_iter(lines), 2))
}
