//! Invariants against scenarios, which shows what was really exercised.

use std::collections::{BTreeMap, HashMap};

use maud::{Markup, html};
use plumbline_invariants::{Invariant, Verdict};

use super::parts;
use crate::{Report, text};

/// The weightiest finding of one invariant in one scenario, in rising order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Cell {
    Held,
    BrokenOnPurpose,
    NotHeld(Verdict),
}

struct Matrix<'a> {
    /// Each scenario's first index in the report.
    columns: BTreeMap<&'a str, usize>,
    /// By invariant and scenario.
    cells: HashMap<&'a str, HashMap<&'a str, Cell>>,
}

pub(super) fn section(report: &Report) -> Markup {
    let matrix = Matrix::of(report);
    let (exercised, idle): (Vec<_>, Vec<_>) =
        plumbline_invariants::all().iter().partition(|each| matrix.cells.contains_key(each.name));
    let keys = [
        Cell::Held,
        Cell::BrokenOnPurpose,
        Cell::NotHeld(Verdict::Inconclusive),
        Cell::NotHeld(Verdict::Violated),
    ];
    html! {
        ul.legend {
            li { "This run exercised " (exercised.len()) " of " (exercised.len() + idle.len()) "." }
            @for cell in keys { li { (cell.sign()) (cell.word()) } }
        }
        @if !exercised.is_empty() { div.card { (parts::scrolling("Invariants", matrix.table(&exercised))) } }
        @if !idle.is_empty() {
            details.card {
                summary { (text::count(idle.len(), "invariant")) " that nothing exercised, and of which this run says nothing" }
                dl.nodes { @for each in idle { dt { (each.name) } dd { (each.statement) } } }
            }
        }
    }
}

impl<'a> Matrix<'a> {
    fn of(report: &'a Report) -> Self {
        let mut matrix = Self { columns: BTreeMap::new(), cells: HashMap::new() };
        for (index, scenario) in report.scenarios.iter().enumerate() {
            if scenario.verdict != Verdict::Skipped {
                matrix.columns.entry(&scenario.name).or_insert(index);
            }
            for finding in &scenario.findings {
                let cell = match finding.verdict {
                    _ if finding.expected => Cell::BrokenOnPurpose,
                    Verdict::Held => Cell::Held,
                    other => Cell::NotHeld(other),
                };
                let row = matrix.cells.entry(&finding.invariant).or_default();
                let known = row.entry(&scenario.name).or_insert(cell);
                *known = cell.max(*known);
            }
        }
        matrix
    }

    fn table(&self, invariants: &[&Invariant]) -> Markup {
        html! {
            table.matrix {
                thead { tr {
                    th scope="col" { "invariant" }
                    @for (name, index) in &self.columns {
                        th scope="col" { a tabindex="-1" href={ "#" (parts::scenario_id(*index)) } { (name) } }
                    }
                } }
                tbody { @for invariant in invariants { tr {
                    th scope="row" title=(invariant.statement) {
                        (invariant.name) " " span.tag { (text::kind(invariant.kind)) }
                    }
                    @for name in self.columns.keys() {
                        td { @if let Some(cell) = self.cells[invariant.name].get(name) { (cell.sign()) } }
                    }
                } } }
            }
        }
    }
}

impl Cell {
    fn word(self) -> &'static str {
        match self {
            Self::Held => text::verdict(Verdict::Held),
            Self::BrokenOnPurpose => "broken on purpose",
            Self::NotHeld(verdict) => text::verdict(verdict),
        }
    }

    fn sign(self) -> Markup {
        let (class, sign) = match self {
            Self::Held => (Verdict::Held, parts::sign(Verdict::Held)),
            Self::BrokenOnPurpose => (Verdict::Skipped, "○"),
            Self::NotHeld(verdict) => (verdict, parts::sign(verdict)),
        };
        html! { b.cell.(text::verdict(class)) role="img" title=(self.word()) { (sign) } }
    }
}
