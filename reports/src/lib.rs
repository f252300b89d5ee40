//! Findings and timings as text, JSON, JUnit, Markdown and HTML, and the release gate.
//!
//! A [`RunFolder`] holds histories. [`Report::of`] judges and times them, and everything else
//! here reads that report.

mod comparison;
mod error;
mod folder;
mod formats;
pub mod gate;
mod report;
mod stored;
mod table;
mod text;
mod timeline;
mod timings;

pub use comparison::{Comparison, NamedRun};
pub use error::RunError;
pub use folder::{FolderLock, Planned, RunFolder, RunWriter, ScenarioFolder};
pub use formats::{Format, terminal};
pub use report::rehearsal;
pub use report::{Host, ProfileReport, ProfileResult, Report, ScenarioReport, Setup};
pub use timings::{
    Basis, ControllerUsage, NodeTimings, Owner, Phase, PhaseSummary, Removal, Span, Timings,
    WorkloadTimings,
};
