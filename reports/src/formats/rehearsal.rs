//! A rehearsal in words, for the terminal, Markdown and HTML alike.

use std::collections::BTreeMap;

use plumbline_invariants::{InvariantKind, Verdict};

use crate::{
    rehearsal::{Effects, Fleet, Rehearsal},
    table::Table,
    text,
};

/// A comment on a pull request holds 65,536 characters.
const MOST_LINES: usize = 15;
const LONGEST_LINE: usize = 500;

pub(super) struct Section {
    pub title: String,
    /// Violated where it fails the run, inconclusive for a warning, and else skipped.
    pub tone: Verdict,
    pub lines: Vec<String>,
}

impl Section {
    fn new(title: &str, tone: Verdict, lines: impl IntoIterator<Item = String>) -> Self {
        Self { title: title.into(), tone, lines: lines.into_iter().collect() }
    }

    /// No more than a reader can take in.
    pub fn first_lines(&self) -> Vec<String> {
        let cut = |line: &String| match line.char_indices().nth(LONGEST_LINE) {
            Some((end, _)) => format!("{}…", &line[..end]),
            None => line.clone(),
        };
        let most = if self.tone == Verdict::Skipped { 2 * MOST_LINES } else { MOST_LINES };
        let more = self.lines.len().saturating_sub(most);
        let rest = (more > 0).then(|| format!("… and {more} more, in report.html"));
        self.lines.iter().take(most).map(cut).chain(rest).collect()
    }
}

/// What the change does, the worst first.
pub(super) fn results(rehearsal: &Rehearsal) -> Vec<Section> {
    let mut all = effects(&rehearsal.effects, rehearsal.fail_on_drift);
    all.extend([
        Section::new("New AWS actions", Verdict::Inconclusive, rehearsal.new_actions.clone()),
        Section::new("Metrics gone", Verdict::Inconclusive, rehearsal.metrics_gone.clone()),
        Section::new("Not simulated", Verdict::Inconclusive, rehearsal.not_simulated.clone()),
    ]);
    all.retain(|section| !section.lines.is_empty());
    all.sort_by_key(|section| std::cmp::Reverse(section.tone));
    all
}

/// What the results rest on.
pub(super) fn background(rehearsal: &Rehearsal) -> Vec<Section> {
    let earlier = effects(&rehearsal.already, false).into_iter().flat_map(
        |Section { title, lines, .. }| {
            lines.into_iter().map(move |line| format!("{title}: {line}"))
        },
    );
    let tally = |verb: &str, counts: &BTreeMap<String, usize>| {
        let counts = Vec::from_iter(counts.iter().map(|(kind, count)| format!("{count} {kind}")));
        (!counts.is_empty()).then(|| format!("{verb} {}.", counts.join(", ")))
    };
    let input = [tally("Read", &rehearsal.read), tally("Passed over", &rehearsal.passed_over)];
    let is_made_up =
        |it: &&String| !rehearsal.not_simulated.iter().any(|other| it.ends_with(other));
    let mut all = vec![
        Section::new("Already so before the change", Verdict::Skipped, earlier),
        Section::new(
            "Assumptions",
            Verdict::Skipped,
            rehearsal.assumptions.iter().filter(is_made_up).cloned(),
        ),
        Section::new("Input", Verdict::Skipped, input.into_iter().flatten()),
    ];
    all.retain(|section| !section.lines.is_empty());
    all
}

fn effects(effects: &Effects, fail_on_drift: bool) -> Vec<Section> {
    use Verdict::{Inconclusive, Violated};
    let rejected = effects.rejected.iter().map(|it| match &it.origin {
        Some(origin) => format!("{} ({origin}): {}", it.object, it.reason),
        None => format!("{}: {}", it.object, it.reason),
    });
    let drifted = effects
        .drifted
        .iter()
        .map(|it| (&it.pool, &it.claim, format!("{}, by {}", it.reason, it.field)));
    let blocked = |is_delayed: bool| {
        let nodes = effects.blocked.iter().filter(|it| it.until.is_some() == is_delayed);
        by_pool(nodes.map(|it| (&it.pool, &it.claim, it.reason.clone())))
    };
    let pending = effects.pending.iter().map(|it| format!("{}: {}", it.workload, it.reason));
    let overrun = effects.unavailable.iter().filter_map(|it| {
        let (pdb, time) = (it.pdb.as_ref()?, text::duration(it.seconds));
        Some(format!(
            "{}: down to {} Ready, and below {pdb} for {time}",
            it.workload, it.fewest_ready
        ))
    });
    let down = effects.unavailable.iter().filter(|it| it.pdb.is_none());
    let down = down
        .map(|it| format!("{}: no pod is Ready for {}", it.workload, text::duration(it.seconds)));
    let broken = |kind| {
        let of_kind = effects.broken.iter().filter(move |it| it.kind == kind);
        of_kind.map(|it| format!("{}: {}", it.invariant, it.message))
    };
    vec![
        Section::new("Rejected", Violated, rejected),
        Section::new("Blocked", Violated, blocked(false)),
        Section::new("Pending", Violated, pending),
        Section::new("PDB overrun", Violated, overrun),
        Section::new("Denied AWS actions", Violated, effects.denied_actions.clone()),
        Section::new("Broken promises", Violated, broken(InvariantKind::Promise)),
        Section::new(
            "Drifted",
            if fail_on_drift { Violated } else { Inconclusive },
            by_pool(drifted),
        ),
        Section::new("Delayed", Inconclusive, blocked(true)),
        Section::new("Unavailable", Inconclusive, down),
        Section::new("Failed outcomes", Inconclusive, broken(InvariantKind::Outcome)),
    ]
}

/// One line for the claims of a pool of which the same is said.
fn by_pool<'a>(claims: impl Iterator<Item = (&'a String, &'a String, String)>) -> Vec<String> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    claims.for_each(|(pool, claim, words)| groups.entry((pool, words)).or_default().push(claim));
    let line = |((pool, words), claims): ((_, _), Vec<_>)| {
        format!(
            "{} of {pool} ({}): {words}",
            text::count(claims.len(), "node"),
            text::some_of(&claims)
        )
    };
    groups.into_iter().map(line).collect()
}

/// The first column says, as a diff would, whether a group comes, goes or changes.
pub(super) fn fleet(rehearsal: &Rehearsal) -> Table {
    let fleets = Vec::from_iter(rehearsal.before.iter().chain([&rehearsal.after]));
    let mut rows = BTreeMap::<_, Vec<(usize, f64)>>::new();
    for (index, fleet) in fleets.iter().enumerate() {
        for it in &fleet.groups {
            let key = [&it.pool, &it.instance_type, &it.capacity_type];
            rows.entry(key).or_insert_with(|| vec![(0, 0.0); fleets.len()])[index] =
                (it.nodes, it.hourly_cost);
        }
    }
    let row = |(words, figures): ([&String; 3], Vec<(usize, f64)>)| {
        let sign = match figures[..] {
            [(0, _), _] => "+",
            [_, (0, _)] => "-",
            [(before, _), (after, _)] if before != after => "~",
            _ => "",
        };
        let counts = figures.iter().map(|it| it.0.to_string());
        let costs = figures.iter().map(|it| format!("{:.3}", it.1));
        [sign.to_owned()]
            .into_iter()
            .chain(words.map(String::clone))
            .chain(counts)
            .chain(costs)
            .collect()
    };
    let figures: &[_] = match rehearsal.before {
        Some(_) => &["before", "after", "$/h before", "$/h after"],
        None => &["nodes", "$/h"],
    };
    Table::new(&["", "pool", "type", "capacity"], figures, rows.into_iter().map(row))
}

/// Such as `Plan: 3 nodes drift, 2 are replaced. The fleet goes from ...`.
pub(super) fn plan(rehearsal: &Rehearsal) -> String {
    let size =
        |it: &Fleet| format!("{} at ${:.3} an hour", text::count(it.nodes, "node"), it.hourly_cost);
    let drifted = &rehearsal.effects.drifted;
    let replaced = drifted.iter().filter(|it| it.replaced).count();
    let drift = format!("{} drifted, {replaced} replaced", text::count(drifted.len(), "node"));
    let (before, after) = (rehearsal.before.as_ref().map(size), size(&rehearsal.after));
    let fleet = match before {
        Some(before) if before == after => format!("stays at {after}"),
        Some(before) => format!("goes from {before} to {after}"),
        None => format!("has {after}"),
    };
    match &rehearsal.change {
        Some(change) => format!("Plan: {change}. {drift}. The fleet {fleet}."),
        None => format!("As it stands: {drift}. The fleet {fleet}."),
    }
}
