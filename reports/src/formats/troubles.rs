//! What every format says of a trouble, besides its own words.

use std::collections::BTreeMap;

use plumbline_invariants::Verdict;
use plumbline_troubles::{Trouble, TroubleKind};

use crate::{Report, table::Table, text};

const MOST_OF_A_KIND: usize = 10;
const MOST_ROWS: usize = 200;

pub(crate) fn label(trouble: &Trouble) -> &'static str {
    match trouble.kind {
        TroubleKind::DriftReason => "note",
        _ if trouble.lasting => "trouble",
        _ => "over",
    }
}

/// The verdict whose colour it takes.
pub(crate) fn tone(trouble: &Trouble) -> Verdict {
    if trouble.needs_attention() { Verdict::Inconclusive } else { Verdict::Skipped }
}

/// Such as `3 times in 20.0 s, last at 2025-05-28 04:00:37 UTC`.
pub(crate) fn extent(trouble: &Trouble) -> String {
    let times = if trouble.count == 1 { "once".into() } else { format!("{} times", trouble.count) };
    let Some((first, last)) = trouble.first.zip(trouble.last) else { return times };
    let (seconds, date) = (text::seconds_between(first, last), text::date(last));
    match trouble.count {
        _ if seconds < 1.0 => format!("{times}, at {date}"),
        1 => format!("for {}, as of {date}", text::duration(seconds)),
        _ => format!("{times} in {}, last at {date}", text::duration(seconds)),
    }
}

/// The first of each kind, and a line that counts the rest.
pub(crate) fn within_reach(troubles: &[Trouble]) -> (Vec<&Trouble>, Option<String>) {
    let mut counts = BTreeMap::<_, usize>::new();
    let has_room = |trouble: &&Trouble| {
        let count = counts.entry(trouble.kind).or_default();
        *count += 1;
        *count <= MOST_OF_A_KIND
    };
    let shown = troubles.iter().filter(has_room).collect();
    let more = counts.into_iter().filter(|(_, count)| *count > MOST_OF_A_KIND);
    let more: Vec<_> = more
        .map(|(kind, count)| format!("{} more {}", count - MOST_OF_A_KIND, kind.name()))
        .collect();
    (shown, (!more.is_empty()).then(|| format!("… and {}, in the JSON.", more.join(", "))))
}

/// On one line.
pub(crate) fn line(trouble: &Trouble) -> String {
    let (kind, extent) = (trouble.kind.name(), extent(trouble));
    text::line(&format!("{kind} ({extent}): {} Next: {}", trouble.message, trouble.next))
}

pub(crate) const IN_HELD_SCENARIOS: &str = "Troubles in scenarios that held";

/// Mostly those that a scenario provoked.
pub(crate) fn in_held_scenarios(report: &Report) -> Table {
    let held = report.scenarios.iter().filter(|it| !it.needs_attention() && !it.unscripted);
    let rows = held.flat_map(|scenario| {
        scenario.troubles.iter().map(|it| {
            let message: String = text::line(&it.message).chars().take(200).collect();
            vec![scenario.label(), it.kind.name().into(), it.count.to_string(), message]
        })
    });
    Table::of_words(&["scenario", "kind", "times", "what"], rows.take(MOST_ROWS))
}
