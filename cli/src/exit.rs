use std::process::ExitCode;

use plumbline_invariants::Verdict;

/// The exit codes that release scripts rely on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Success = 0,
    /// A violation, or a blocked release.
    Violated = 1,
    /// Wrong usage, or a fault of the harness.
    Error = 2,
    Inconclusive = 3,
}

impl From<Verdict> for Exit {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Held => Self::Success,
            Verdict::Violated => Self::Violated,
            Verdict::Inconclusive => Self::Inconclusive,
            Verdict::Error | Verdict::Skipped => Self::Error,
        }
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}
