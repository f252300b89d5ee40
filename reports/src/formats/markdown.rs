//! A summary for a CI job's page.

use std::collections::BTreeSet;

use plumbline_invariants::Finding;

use super::{rehearsal, tables, terminal, troubles};
use crate::{
    Report, ScenarioReport,
    table::{Align, Table},
    text,
};

/// GitHub refuses a job summary of more than 1 MiB.
const MOST_FAILURES: usize = 20;
const MOST_NOT_SHOWN: usize = 200;
const MOST_BLOCK_CHARS: usize = 8000;

pub(super) fn render(report: &Report) -> String {
    let verdict = text::verdict(report.verdict);
    let mut blocks = vec![
        format!("## Plumbline: {verdict}"),
        escaped(&format!("{}: {}.", tables::title(report), report.tally())),
    ];
    blocks.extend(report.setup.self_test.then(|| format!("> {}", text::SELF_TEST)));
    blocks.extend(report.rehearsal.iter().flat_map(plan));
    blocks.extend(opening_troubles(report));
    blocks.extend(
        report.errors.iter().map(|error| format!("### The run: error\n\n{}", fenced(error))),
    );
    let failures = report.failures();
    blocks.extend(failures.iter().take(MOST_FAILURES).map(|scenario| failure(scenario)));
    if failures.len() > MOST_FAILURES {
        blocks.push(format!("{} more are in `report.html`.", failures.len() - MOST_FAILURES));
    }
    let versions =
        tables::versions(report).into_iter().map(|(name, value)| vec![name.into(), value]);
    blocks.extend([
        not_shown(report),
        titled("Flaky scenarios", &crate::comparison::flaky_within(report)),
        titled("Profiles", &tables::profiles(report)),
        folded("Scenarios", &scenarios(report)),
        folded(troubles::IN_HELD_SCENARIOS, &troubles::in_held_scenarios(report)),
        folded("Phase times", &tables::phases(&report.phases)),
        folded("Workload downtime", &tables::downtime(report)),
        folded("Versions", &Table::of_words(&["part", "version"], versions)),
        tables::spot_margin(report).unwrap_or_default(),
    ]);
    terminal::paragraphs(blocks)
}

fn plan(of: &crate::rehearsal::Rehearsal) -> Vec<String> {
    let section = |it: &rehearsal::Section| list(&it.title, it.first_lines().into_iter());
    let mut blocks = vec![format!("**{}**", escaped(&rehearsal::plan(of)))];
    blocks.extend(rehearsal::results(of).iter().map(section));
    blocks.push(folded("Fleet", &rehearsal::fleet(of)));
    blocks.extend(rehearsal::background(of).iter().map(section));
    blocks
}

fn opening_troubles(report: &Report) -> Vec<String> {
    let (shown, omitted) = troubles::within_reach(report.troubles());
    let shown = shown.into_iter().map(|it| {
        let (kind, label) = (it.kind.name(), troubles::label(it));
        let body = format!("{}\nNext: {}", it.message, it.next);
        format!("### {kind}: {label}\n\nSeen {}.\n\n{}", troubles::extent(it), fenced(&body))
    });
    shown.chain(omitted).collect()
}

fn failure(scenario: &ScenarioReport) -> String {
    let details = terminal::unstyled(&terminal::failure(scenario));
    let body: Vec<_> =
        details.lines().skip(1).map(|line| line.strip_prefix("  ").unwrap_or(line)).collect();
    let (name, verdict) = (escaped(&scenario.label()), text::verdict(scenario.verdict));
    let bugs: BTreeSet<_> =
        scenario.problems().into_iter().filter_map(Finding::upstream_bug).collect();
    let links =
        bugs.iter().map(|bug| format!("\n\nKnown upstream as [{}]({}).", bug.name, bug.url));
    format!("### {name}: {verdict}\n\n{}{}", fenced(&body.join("\n")), links.collect::<String>())
}

fn not_shown(report: &Report) -> String {
    let mut table = tables::not_shown(report);
    // An invariant that a scenario could not show at all comes first, so that no cut loses it.
    table.rows.sort_by_key(|row| row[2] != tables::ANY_SUBJECT);
    let more = table.rows.len().saturating_sub(MOST_NOT_SHOWN);
    table.rows.truncate(MOST_NOT_SHOWN);
    let rest = (more > 0).then(|| format!("\n{more} more are in `report.html`."));
    titled("Not shown", &table) + &rest.unwrap_or_default()
}

fn scenarios(report: &Report) -> Table {
    let row = |scenario: &ScenarioReport| {
        let cause = scenario.cause().unwrap_or_default();
        let time = scenario.seconds().map(text::duration).unwrap_or_default();
        vec![scenario.label(), text::verdict(scenario.verdict).into(), cause, time]
    };
    Table::new(&["scenario", "verdict", "why"], ["time"], report.scenarios.iter().map(row))
}

pub(crate) fn titled(title: &str, table: &Table) -> String {
    if table.is_empty() { String::new() } else { format!("### {title}\n\n{}", piped(table)) }
}

pub(crate) fn folded(title: &str, table: &Table) -> String {
    if table.is_empty() {
        return String::new();
    }
    format!("<details><summary>{title}</summary>\n\n{}\n</details>", piped(table))
}

pub(crate) fn list(title: &str, items: impl Iterator<Item = String>) -> String {
    let items: String = items.map(|item| format!("- {}\n", escaped(&item))).collect();
    if items.is_empty() { items } else { format!("### {title}\n\n{items}") }
}

fn piped(table: &Table) -> String {
    let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
    let rule = |(_, align): &(String, Align)| if *align == Align::Right { "--:" } else { "---" };
    let mut out = line(table.columns.iter().map(|(name, _)| escaped(name)).collect());
    out += &line(table.columns.iter().map(|column| rule(column).into()).collect());
    out.extend(table.rows.iter().map(|row| line(row.iter().map(|cell| escaped(cell)).collect())));
    out
}

/// One line in which nothing is markup. An underscore within a word never is.
pub(crate) fn escaped(text: &str) -> String {
    let chars: Vec<_> = text::line(text).chars().collect();
    let is_word = |index: Option<usize>| {
        index.and_then(|i| chars.get(i)).is_some_and(|c| c.is_alphanumeric())
    };
    let mut out = String::new();
    for (index, &c) in chars.iter().enumerate() {
        let is_markup = match c {
            '_' => !(is_word(index.checked_sub(1)) && is_word(Some(index + 1))),
            '-' | '+' | '=' => index == 0,
            ':' => chars.get(index + 1) == Some(&'/'),
            _ => r"\`*[]<>|&#~$@".contains(c),
        };
        out.extend(is_markup.then_some('\\'));
        out.push(c);
    }
    out
}

fn fenced(text: &str) -> String {
    let text: String = text::plain(text).chars().take(MOST_BLOCK_CHARS).collect();
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("{fence}text\n{}\n{fence}", text.trim_end())
}
