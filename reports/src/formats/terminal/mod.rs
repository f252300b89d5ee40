//! Text for a terminal. It is styled, so print it through `anstream`.

mod brief;
mod rehearsal;
mod troubles;

use std::collections::BTreeMap;

use anstyle::{AnsiColor, Style};
use plumbline_history::History;
use plumbline_invariants::{Finding, Verdict, analysis::IndexedHistory};
use plumbline_troubles::Trouble;

pub use self::brief::brief;
use super::{
    tables,
    troubles::{IN_HELD_SCENARIOS, in_held_scenarios},
};
use crate::{
    Basis, NodeTimings, Report, ScenarioReport, Timings,
    table::Table,
    text,
    timeline::{Excerpt, NodeLanes, Role, Timeline},
};

const MOST_SKIPS_NAMED: usize = 8;
const BOLD: Style = Style::new().bold();
pub(crate) const DIM: Style = Style::new().dimmed();

pub fn style(verdict: Verdict) -> Style {
    match verdict {
        Verdict::Skipped => DIM,
        Verdict::Held => AnsiColor::Green.on_default().bold(),
        Verdict::Inconclusive => AnsiColor::Yellow.on_default().bold(),
        Verdict::Error => AnsiColor::Magenta.on_default().bold(),
        Verdict::Violated => AnsiColor::Red.on_default().bold(),
    }
}

/// The long form of [`brief`]. Figures first and the verdict last, since a terminal shows the end.
pub fn summary(report: &Report) -> String {
    summary_with(report, Vec::new())
}

/// As [`summary`], with these paragraphs after the troubles that it opens with.
#[doc(hidden)]
pub fn summary_with(report: &Report, context: Vec<String>) -> String {
    let typical = report.phases.iter().filter(|each| each.basis.is_typical());
    let mut blocks = vec![troubles(report.troubles())];
    blocks.extend(context);
    blocks.extend([
        titled("Phase times", &tables::phases(typical)),
        titled("Workload downtime", &tables::downtime(report)),
        tables::spot_margin(report).unwrap_or_default(),
        titled("Held", &held_findings(report)),
        titled("Skipped", &skips(report)),
        titled("Flaky scenarios", &crate::comparison::flaky_within(report)),
        titled("Profiles", &tables::profiles(report)),
        titled(IN_HELD_SCENARIOS, &in_held_scenarios(report)),
        titled("Not shown", &tables::not_shown(report)),
    ]);
    blocks.extend(report.failures().into_iter().rev().map(failure));
    blocks.extend(rehearsal::blocks(report));
    blocks.extend(run_errors(report));
    blocks.push(verdict(report));
    paragraphs(blocks)
}

/// Each trouble with its count, its time and its next step. Empty for none.
pub fn troubles(troubles: &[Trouble]) -> String {
    troubles::render(troubles)
}

fn run_errors(report: &Report) -> impl Iterator<Item = String> {
    let error = |message| heading(Verdict::Error, "the run") + &indented(&text::plain(message), 2);
    report.errors.iter().map(String::as_str).map(error)
}

/// Why a scenario did not hold: each finding, and a short timeline of the objects concerned.
pub fn failure(scenario: &ScenarioReport) -> String {
    let mut out = heading(scenario.verdict, &scenario.label());
    if let Some(reason) = &scenario.reason {
        out += &indented(&text::plain(reason), 2);
    }
    if !scenario.unscripted {
        out += &indented(&troubles(&scenario.troubles), 2);
    }
    for excerpt in Excerpt::all(scenario) {
        out += &render_excerpt(scenario, &excerpt);
    }
    if let Some(warning) = scenario.timeline.stall_warning() {
        out += &indented(&warning, 2);
    }
    if let Some(diagnosis) = &scenario.diagnosis {
        out += &format!("  {BOLD}Diagnosis{BOLD:#}\n{}", indented(&text::plain(diagnosis), 4));
    }
    if let Some(folder) = scenario.folder.as_ref().filter(|_| !scenario.files.is_empty()) {
        out += &format!("  {DIM}evidence:{DIM:#} {}\n", text::line(folder));
    }
    if let Some(command) = scenario.rerun_command() {
        out += &format!("  {DIM}rerun:{DIM:#} {command}\n");
    }
    out
}

/// A finding in one line, for while a watch goes on.
#[doc(hidden)]
pub fn arisen(finding: &Finding) -> String {
    let (style, word) = (style(finding.verdict), text::verdict(finding.verdict).to_uppercase());
    let (name, message) = (text::line(&finding.invariant), text::line(&finding.message));
    format!("{} {style}{word}{style:#} {BOLD}{name}{BOLD:#}: {message}\n", time_of_day())
}

fn time_of_day() -> String {
    format!("{DIM}{}{DIM:#}", jiff::Timestamp::now().strftime("%H:%M:%SZ"))
}

/// Each node's timeline, its phase times and why it was removed.
pub fn timelines(history: &History) -> String {
    const MOST_NODES: usize = 50;
    let history = IndexedHistory::of(history);
    let (timings, timeline) = (Timings::of_indexed(&history), Timeline::of(&history));
    let nodes = timeline.nodes.iter().zip(&timings.nodes);
    let mut blocks: Vec<_> =
        nodes.take(MOST_NODES).map(|(lanes, node)| node_timeline(lanes, node)).collect();
    if timings.nodes.len() > MOST_NODES {
        blocks.push(format!("… and {} more.", timings.nodes.len() - MOST_NODES));
    }
    paragraphs(blocks)
}

fn node_timeline(lanes: &NodeLanes, timings: &NodeTimings) -> String {
    let names: Vec<_> = lanes.lanes.iter().map(|lane| text::line(&lane.name)).collect();
    let mut out = format!("{BOLD}{}{BOLD:#}\n", names.join("  "));
    let mut shown_day = None;
    for (moment, what) in &lanes.milestones {
        let day = moment.at.strftime("%Y-%m-%d").to_string();
        let day = if shown_day.replace(day.clone()).as_ref() == Some(&day) { "" } else { &day };
        let time = moment.at.strftime("%H:%M:%S%.3fZ");
        out += &format!("  {DIM}{day:>10} {time}{DIM:#}  {}\n", text::line(what));
    }
    let phases: Vec<_> = (timings.spans.iter())
        .map(|span| {
            let mark = if span.basis == Basis::Real {
                String::new()
            } else {
                format!(" ({})", span.basis.name())
            };
            format!("{} {}{mark}", span.phase.name(), text::duration(span.seconds))
        })
        .collect();
    for phases in phases.chunks(3) {
        out += &format!("  {}\n", phases.join(", "));
    }
    if let Some(removal) = timings.removal {
        out += &format!("  removed because {removal}\n");
    }
    out
}

fn render_excerpt(scenario: &ScenarioReport, excerpt: &Excerpt) -> String {
    let (mut out, mark) = (String::new(), style(scenario.verdict));
    if let Some(finding) = excerpt.finding {
        let (kind, verdict) = (text::kind(finding.kind), text::verdict(finding.verdict));
        out += &format!("  {BOLD}{}{BOLD:#} ({kind}, {verdict})\n", text::line(&finding.invariant));
        out += &indented(&text::plain(&finding.message), 4);
    }
    if let Some(bug) = excerpt.finding.and_then(Finding::upstream_bug) {
        out += &format!("    {}: {}\n", bug.name, bug.url);
        out.extend(bug.workaround.map(|workaround| format!("    Workaround: {workaround}\n")));
    }
    if let Some(statement) = excerpt.statement() {
        out += &format!("    {DIM}The rule: {statement}{DIM:#}\n");
    }
    if let Some(link) = excerpt.finding.and_then(Finding::link) {
        out += &format!("    {DIM}See {link}{DIM:#}\n");
    }
    for entry in &excerpt.entries {
        let (offset, what) = (scenario.offset(entry.at), text::line(entry.what));
        out += &if entry.role == Role::Evidence {
            format!("    {offset:>12} {mark}>{mark:#} {what}\n")
        } else {
            format!("    {DIM}{offset:>12}   {what}{DIM:#}\n")
        };
    }
    if excerpt.omitted > 0 {
        out += &format!("  … and {} more like it, in report.json\n", excerpt.omitted);
    }
    out
}

fn verdict(report: &Report) -> String {
    let mut out =
        heading(report.verdict, &format!("{}: {}", tables::title(report), report.tally()));
    if report.setup.self_test {
        out += &format!("{DIM}{}{DIM:#}\n", text::SELF_TEST);
    }
    out
}

/// A run shows its scenarios as they pass, but a lone history has only its findings to show.
fn held_findings(report: &Report) -> Table {
    let findings = report.lone_history().into_iter().flat_map(|scenario| &scenario.findings);
    let mut subjects = BTreeMap::<_, Vec<_>>::new();
    for finding in findings.filter(|finding| finding.verdict == Verdict::Held) {
        subjects.entry(&finding.invariant).or_default().extend(finding.subjects.first());
    }
    let rows =
        subjects.into_iter().map(|(name, subjects)| vec![name.clone(), text::some_of(&subjects)]);
    Table::of_words(&["invariant", "for"], rows)
}

fn skips(report: &Report) -> Table {
    let skipped = report.scenarios.iter().filter(|each| each.verdict == Verdict::Skipped);
    let mut rows: Vec<_> =
        skipped.map(|each| vec![each.name.clone(), each.cause().unwrap_or_default()]).collect();
    rows.dedup();
    Table::of_words(&["scenario", "reason"], counted_if_many(rows))
}

/// The self-test skips most of the catalogue for one reason, which would bury its result.
fn counted_if_many(skips: Vec<Vec<String>>) -> Vec<Vec<String>> {
    let mut by_reason = BTreeMap::<_, Vec<_>>::new();
    skips.into_iter().for_each(|row| by_reason.entry(row[1].clone()).or_default().push(row));
    let rows = by_reason.into_iter().flat_map(|(reason, rows)| match rows.len() {
        count if count > MOST_SKIPS_NAMED => vec![vec![format!("{count} scenarios"), reason]],
        _ => rows,
    });
    rows.collect()
}

fn heading(verdict: Verdict, subject: &str) -> String {
    let (style, word) = (style(verdict), text::verdict(verdict).to_uppercase());
    format!("{style}{word}{style:#} {BOLD}{}{BOLD:#}\n", text::line(subject))
}

/// Empty for a table with no rows.
pub(crate) fn titled(title: &str, table: &Table) -> String {
    match table.aligned_lines().split_first() {
        Some((heading, rows)) if !table.is_empty() => {
            format!(
                "{BOLD}{title}{BOLD:#}\n  {DIM}{heading}{DIM:#}\n{}",
                indented(&rows.join("\n"), 2)
            )
        }
        _ => String::new(),
    }
}

pub(crate) fn paragraphs(blocks: Vec<String>) -> String {
    let blocks = blocks.iter().filter(|block| !block.is_empty());
    blocks.map(|block| format!("{}\n", block.trim_end())).collect::<Vec<_>>().join("\n")
}

pub fn unstyled(text: &str) -> String {
    anstream::adapter::strip_str(text).to_string()
}

fn indented(text: &str, by: usize) -> String {
    text.lines().map(|line| format!("{:by$}{line}", "").trim_end().to_owned() + "\n").collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn many_skips_for_one_reason_are_counted_and_a_few_are_named() {
        let skip = |name: &str, reason: &str| vec![name.to_owned(), reason.to_owned()];
        let mut skips = vec![skip("a", "common"); 9];
        skips.push(skip("b", "rare"));
        assert_eq!(counted_if_many(skips), [skip("9 scenarios", "common"), skip("b", "rare")]);
    }
}
