//! Small pieces that several sections use.

use maud::{Markup, html};
use plumbline_invariants::Verdict;

use crate::{
    ScenarioReport,
    table::{Align, Table},
    text,
};

pub(super) fn scenario_id(index: usize) -> String {
    format!("scenario-{}", index + 1)
}

pub(super) fn failure_id(index: usize) -> String {
    format!("failure-{}", index + 1)
}

/// So that colour alone never carries a verdict.
pub(super) fn sign(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Skipped => "–",
        Verdict::Held => "✓",
        Verdict::Inconclusive => "?",
        Verdict::Error => "!",
        Verdict::Violated => "✕",
    }
}

pub(super) fn badge(verdict: Verdict) -> Markup {
    let word = text::verdict(verdict);
    html! { span.badge.(word) { span aria-hidden="true" { (sign(verdict)) " " } (word) } }
}

/// A box that the keyboard can scroll sideways.
pub(super) fn scrolling(label: &str, content: Markup) -> Markup {
    html! { div.scroll tabindex="0" role="group" aria-label=(label) { (content) } }
}

pub(super) fn table(table: &Table) -> Markup {
    html! {
        @if !table.is_empty() {
            table {
                thead { tr { @for (name, align) in &table.columns {
                    th.figure[*align == Align::Right] scope="col" { (name) }
                } } }
                tbody { @for row in &table.rows { tr {
                    @for (cell, (_, align)) in row.iter().zip(&table.columns) {
                        td.figure[*align == Align::Right] { (cell) }
                    }
                } } }
            }
        }
    }
}

/// The command that reruns a scenario, and links to its files.
pub(super) fn follow_up(scenario: &ScenarioReport) -> Markup {
    const MOST_FILES: usize = 40;
    html! {
        @if let Some(warning) = scenario.timeline.stall_warning() { p.muted { (warning) } }
        dl.follow-up {
            @if let Some(command) = scenario.rerun_command() {
                dt { "Rerun" }
                dd { code.command { (command) } }
            }
            @if let Some(folder) = scenario.folder.as_ref().filter(|_| !scenario.files.is_empty()) {
                dt { "Evidence" }
                dd.files {
                    @for file in scenario.files.iter().take(MOST_FILES) {
                        a href=(link(&format!("{folder}/{file}"))) { (file) } " "
                    }
                    @if scenario.files.len() > MOST_FILES { "and more in " code { (folder) } }
                }
            }
        }
    }
}

/// Relative, whatever the path holds.
fn link(path: &str) -> String {
    let encoded = path.bytes().map(|byte| match byte {
        b'/' | b'.' | b'-' | b'_' => char::from(byte).to_string(),
        _ if byte.is_ascii_alphanumeric() => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    });
    format!("./{}", encoded.collect::<String>())
}
