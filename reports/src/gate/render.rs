use plumbline_invariants::Verdict;

use super::{Change, Decision, PhaseComparison, Waived};
use crate::{
    Format,
    formats::{markdown, terminal},
    stored,
    table::Table,
    text::{self, duration},
};

impl Decision {
    pub fn render(&self, format: Format) -> String {
        match format {
            Format::Text => self.for_terminal(),
            Format::Markdown => self.for_markdown(),
            Format::Json => stored::labelled("plumbline-gate", 1, self),
        }
    }

    fn for_terminal(&self) -> String {
        let style = terminal::style(if self.passed { Verdict::Held } else { Verdict::Violated });
        let dim = terminal::DIM;
        let notes = self.notes.iter().map(|note| format!("{dim}note:{dim:#} {note}\n"));
        let waived =
            self.waived.iter().map(|each| format!("{dim}waived:{dim:#} {}\n", each.sentence()));
        let blocks = (self.blocks.iter())
            .map(|block| format!("{style}{}:{style:#} {}\n", block.kind.name(), block.reason));
        terminal::paragraphs(vec![
            terminal::titled("Against the baselines", &self.phase_table()),
            notes.chain(waived).chain(blocks).collect(),
            format!("{style}{}{style:#} {}", self.word().to_uppercase(), self.subject()),
        ])
    }

    fn for_markdown(&self) -> String {
        let blocks =
            self.blocks.iter().map(|block| format!("{}: {}", block.kind.name(), block.reason));
        terminal::paragraphs(vec![
            format!("## Release gate: {}", self.word()),
            markdown::escaped(&self.subject()),
            markdown::list("Blocks", blocks),
            markdown::list("Waived", self.waived.iter().map(Waived::sentence)),
            markdown::list("Notes", self.notes.iter().cloned()),
            markdown::folded("Against the baselines", &self.phase_table()),
        ])
    }

    fn word(&self) -> &'static str {
        if self.passed { "passed" } else { "blocked" }
    }

    /// What was tested, and how much of it was judged.
    fn subject(&self) -> String {
        let ran = match self.scenarios_in_all {
            Some(all) => format!("{} of {}", self.scenarios_ran, text::count(all, "scenario")),
            None => text::count(self.scenarios_ran, "scenario"),
        };
        let baselines = text::count(self.baselines.len(), "baseline");
        let mut subject = format!("{}, with {baselines}; {ran} ran", self.tested);
        if !self.waived.is_empty() {
            subject += &format!("; {} waived", text::count(self.waived.len(), "block"));
        }
        match self.undecided_phases.len() {
            _ if self.phases.is_empty() => subject + "; timings were not compared",
            0 => subject,
            some => {
                format!("{subject}; timings of {} could not be judged", text::count(some, "phase"))
            }
        }
    }

    fn phase_table(&self) -> Table {
        let row = |each: &PhaseComparison| {
            let change = match each.change {
                Change::NotSlower => "ok",
                Change::Unproven => "unproven",
                Change::Slower => "SLOWER",
                Change::TooFewSamples => "too few samples",
            };
            let is_beyond = |percent| percent > self.tolerance_percent;
            let change = match is_beyond(each.change_percent) == is_beyond(each.slowdown_percent) {
                true => change.into(),
                false => format!("{change} ({:+.0}% pair by pair)", each.slowdown_percent),
            };
            let words = [each.phase.name(), each.basis.name(), &change].map(String::from);
            let figures = [
                format!("{} ({})", duration(each.baseline_median_seconds), each.baseline_samples),
                format!("{} ({})", duration(each.median_seconds), each.samples),
                format!("{:+.0}%", each.change_percent),
            ];
            [words, figures].concat()
        };
        let figures = ["baseline (n)", "this run (n)", "change"];
        Table::new(&["phase", "basis", "result"], figures, self.phases.iter().map(row))
    }
}

impl Waived {
    fn sentence(&self) -> String {
        format!("{} (until {}: {})", self.block.reason, self.expires, self.reason)
    }
}
