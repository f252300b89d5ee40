//! The end of a run, in as few lines as tell what to do next.

use std::collections::{BTreeMap, BTreeSet};

use plumbline_invariants::{NotShown, Verdict};

use super::{BOLD, failure, heading, indented, paragraphs, run_errors, titled, verdict};
use crate::{Report, ScenarioReport, text};

/// What was skipped or not shown, what failed and why, and last the verdict.
pub fn brief(report: &Report) -> String {
    let mut blocks = vec![
        super::troubles(report.troubles()),
        listed("Skipped", skips(report)),
        listed("Not shown (--verbose lists each)", not_shown(report)),
        titled("Flaky scenarios", &crate::comparison::flaky_within(report)),
    ];
    match report.rehearsal {
        Some(_) => {
            blocks.extend(super::rehearsal::details(report).chain(super::rehearsal::blocks(report)))
        }
        None => blocks.extend(failures(report)),
    }
    blocks.extend(run_errors(report));
    blocks.push(verdict(report));
    paragraphs(blocks)
}

/// The worst comes last. Scenarios that were all stopped for one reason are told of once.
fn failures(report: &Report) -> Vec<String> {
    let was_stopped = |scenario: &&ScenarioReport| {
        scenario.verdict != Verdict::Violated && (scenario.cut_short || scenario.started.is_none())
    };
    let (stopped, ended): (Vec<_>, Vec<_>) = report.failures().into_iter().partition(was_stopped);
    let groups = grouped(stopped.into_iter().map(|it| ((it.verdict, it.reason.as_deref()), it)));
    let groups = groups.into_iter().map(|((verdict, reason), scenarios)| match scenarios[..] {
        [alone] => failure(alone),
        _ => {
            let names: Vec<_> = scenarios.iter().map(|it| it.label()).collect();
            let lines = format!("{}\n{}", reason.unwrap_or_default(), text::some_of(&names));
            heading(verdict, &text::count(names.len(), "scenario"))
                + &indented(&text::plain(&lines), 2)
        }
    });
    groups.chain(ended.into_iter().rev().map(failure)).collect()
}

fn skips(report: &Report) -> Vec<String> {
    let skipped = report.scenarios.iter().filter(|it| it.verdict == Verdict::Skipped);
    let by_reason = grouped(skipped.map(|it| (it.cause().unwrap_or_default(), &it.name)));
    let line = |(reason, names): (String, Vec<&String>)| match names[..] {
        [name] => format!("{name}: {reason}"),
        _ => format!("{}: {reason}", text::count(names.len(), "scenario")),
    };
    by_reason.into_iter().map(line).collect()
}

/// A line for each invariant. A scenario that did not show what it is about is always named.
fn not_shown(report: &Report) -> Vec<String> {
    let entries = (report.scenarios.iter())
        .flat_map(|scenario| scenario.not_shown.iter().map(move |entry| (&*scenario.name, entry)));
    let (whole, partial): (Vec<_>, Vec<_>) = entries.partition(|(_, it)| it.subjects.is_empty());

    let partial = grouped(partial.into_iter().map(|it| (&it.1.invariant, it)));
    let partial = partial.into_values().map(|entries| line_of_an_invariant(&entries));
    let whole = grouped(whole.into_iter().map(|(name, it)| ((&it.invariant, &it.reason), name)));
    let whole = whole.into_iter().map(|((invariant, reason), mut names)| {
        names.dedup();
        format!("{invariant}, in {}: {reason}", names.join(", "))
    });
    partial.chain(whole).collect()
}

fn line_of_an_invariant(entries: &[(&str, &NotShown)]) -> String {
    let (scenario, NotShown { invariant, reason, .. }) = entries[0];
    let scenarios: BTreeSet<_> = entries.iter().map(|(scenario, _)| scenario).collect();
    let place = match scenarios.len() {
        1 => scenario.to_owned(),
        count => text::count(count, "scenario"),
    };
    match entries.len() {
        1 => format!("{invariant}, in {place}: {reason}"),
        times => format!("{invariant}, {times} times in {place}, such as: {reason}"),
    }
}

fn grouped<K: Ord, V>(pairs: impl Iterator<Item = (K, V)>) -> BTreeMap<K, Vec<V>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    pairs.for_each(|(key, value)| groups.entry(key).or_default().push(value));
    groups
}

fn listed(title: &str, lines: Vec<String>) -> String {
    let lines: String = lines.iter().map(|line| indented(&text::line(line), 2)).collect();
    if lines.is_empty() { lines } else { format!("{BOLD}{title}{BOLD:#}\n{lines}") }
}
