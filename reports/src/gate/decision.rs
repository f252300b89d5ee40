use jiff::civil::Date;
use serde::Serialize;

use super::{PhaseComparison, policy::Waiver};
use crate::{Phase, text};

/// The gate's answer, with every reason for it.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Decision {
    pub passed: bool,
    /// Such as `Karpenter v1.14.0 on eks`.
    pub tested: String,
    pub blocks: Vec<Block>,
    pub waived: Vec<Waived>,
    /// What the reader should know, though it does not block.
    pub notes: Vec<String>,
    /// The baselines that were used.
    pub baselines: Vec<String>,
    pub phases: Vec<PhaseComparison>,
    /// The policy's `tolerance`.
    pub tolerance_percent: f64,
    /// Phases in which too few samples, or chance, may hide a slowdown.
    pub undecided_phases: Vec<Phase>,
    /// Each counts once, however often it was repeated.
    pub scenarios_ran: usize,
    /// Absent if the run does not list which scenarios exist.
    pub scenarios_in_all: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Block {
    pub kind: BlockKind,
    /// One line.
    pub reason: String,
    pub scenario: Option<String>,
    pub invariant: Option<String>,
    pub phase: Option<Phase>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum BlockKind {
    Violation,
    Leak,
    Error,
    Inconclusive,
    Skipped,
    Missing,
    Limit,
    Regression,
    #[strum(serialize = "too few samples")]
    TooFewSamples,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Waived {
    pub block: Block,
    pub reason: String,
    pub expires: Date,
}

impl BlockKind {
    pub(super) fn name(self) -> &'static str {
        self.into()
    }
}

impl Block {
    pub(super) fn new(kind: BlockKind, reason: impl AsRef<str>) -> Self {
        let reason = text::line(reason.as_ref());
        Self { kind, reason, scenario: None, invariant: None, phase: None }
    }

    pub(super) fn in_scenario(self, name: &str) -> Self {
        Self { scenario: Some(name.into()), ..self }
    }

    pub(super) fn of_phase(self, phase: Phase) -> Self {
        Self { phase: Some(phase), ..self }
    }
}

impl Decision {
    /// Keeps only the first block of a kind about the same things.
    pub(super) fn block(&mut self, block: Block) {
        let is_same = |known: &Block| match known.kind {
            BlockKind::Limit | BlockKind::Missing => *known == block,
            _ if known.scenario.is_none() => *known == block,
            kind => {
                (kind, &known.scenario, &known.invariant)
                    == (block.kind, &block.scenario, &block.invariant)
            }
        };
        if !self.blocks.iter().any(is_same) {
            self.blocks.push(block);
        }
    }

    pub(super) fn note(&mut self, note: impl AsRef<str>) {
        let note = text::line(note.as_ref());
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    pub(super) fn waive(&mut self, waivers: &[Waiver], today: Date) {
        for waiver in waivers {
            let expires = waiver.expires();
            let was_needed = self.waived.iter().any(|waived| waiver.covers(&waived.block));
            if expires < today {
                self.note(format!("{waiver} expired on {expires}, and no longer applies"));
            } else if !was_needed && !self.blocks.iter().any(|block| waiver.covers(block)) {
                self.note(format!("{waiver} lifted nothing"));
            } else {
                let lifted = self.blocks.extract_if(.., |block| waiver.covers(block));
                let reason = text::line(waiver.reason());
                self.waived.extend(lifted.map(|block| Waived {
                    block,
                    reason: reason.clone(),
                    expires,
                }));
            }
        }
    }

    /// Passes the release if no block is left.
    pub(super) fn conclude(mut self) -> Self {
        self.blocks.sort_by_key(|block| block.kind);
        self.passed = self.blocks.is_empty();
        self
    }
}
