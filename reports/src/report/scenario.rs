use std::convert::Infallible;

use jiff::Timestamp;
use plumbline_history::{Ending, Event, History, HistoryReader, ScenarioInfo, Script};
use plumbline_invariants::{Finding, Judgement, NotShown, Verdict, analysis::IndexedHistory};
use plumbline_troubles::{Trouble, troubles_of_indexed};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    RunError, Setup, Timings,
    folder::{Execution, Recorded},
    text,
    timeline::Timeline,
};

/// One execution of a scenario.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ScenarioReport {
    /// `suite::name`. A repeated scenario appears once for each repetition.
    pub name: String,
    /// Counts from 1.
    pub repetition: u32,
    pub verdict: Verdict,
    /// Why it was skipped, in error or inconclusive, where no finding says so.
    pub reason: Option<String>,
    /// Why a violated scenario would be inconclusive without its violations, as when it gave up.
    #[serde(default)]
    pub outweighed: Option<String>,
    /// Its history stops early, because the run was interrupted or killed.
    pub cut_short: bool,
    pub summary: String,
    pub profiles: Vec<String>,
    pub started: Option<Timestamp>,
    pub finished: Option<Timestamp>,
    /// What is wrong and what to do next, the worst first. They change no scenario's verdict.
    #[serde(default)]
    pub troubles: Vec<Trouble>,
    /// Its history is that of a cluster or of logs and dumps, which no scenario drove.
    #[serde(default)]
    pub(crate) unscripted: bool,
    pub findings: Vec<Finding>,
    /// What is neither proved nor breached, and why. It changes no verdict by itself.
    #[serde(default)]
    pub not_shown: Vec<NotShown>,
    pub timings: Timings,
    /// The program and arguments that run it again.
    pub rerun: Vec<String>,
    /// Its folder, relative to the run's.
    pub folder: Option<String>,
    /// Its history and evidence, relative to its folder.
    pub files: Vec<String>,
    #[serde(skip)]
    pub(crate) timeline: Timeline,
    #[serde(skip)]
    pub(crate) diagnosis: Option<String>,
}

impl ScenarioReport {
    pub(super) fn with_setup(execution: Execution) -> Result<(Self, Setup), RunError> {
        let recorded = execution.history()?;
        let Execution { folder, plan, .. } = execution;
        let mut setup = Setup::planned(&plan);
        let mut report = Self {
            repetition: plan.planned.repetition,
            rerun: plan.planned.rerun,
            folder: Some(folder.relative_path()),
            files: folder.files()?,
            diagnosis: folder.diagnosis(),
            ..Self::without_result(plan.planned.scenario)
        };
        match (recorded, plan.planned.skipped) {
            (Recorded::History(history), _) => {
                setup = Setup::recorded(&history.header).or(setup);
                report.take_result(&history);
            }
            (Recorded::Watch(header, _), _) => {
                setup = Setup::recorded(&header).or(setup);
                report.take_watch(*header, HistoryReader::open(&folder.history())?)?;
            }
            (Recorded::Unreadable(cause), _) => report.reason = Some(cause.to_string()),
            (Recorded::Nothing, Some(reason)) => {
                (report.verdict, report.reason) = (Verdict::Skipped, Some(reason));
            }
            (Recorded::Nothing, None) => {}
        }
        Ok((report, setup))
    }

    pub(super) fn of_history(name: &str, history: &History) -> Self {
        let info = history.header.scenario.clone().unwrap_or_default();
        let mut report = Self::without_result(ScenarioInfo { name: name.into(), ..info });
        report.take_result(history);
        report
    }

    fn without_result(info: ScenarioInfo) -> Self {
        Self {
            name: info.name,
            repetition: 1,
            verdict: Verdict::Error,
            reason: Some("it was planned but has no history: the run ended before it began".into()),
            outweighed: None,
            cut_short: false,
            summary: info.summary,
            profiles: info.profiles,
            started: None,
            finished: None,
            troubles: Vec::new(),
            unscripted: false,
            findings: Vec::new(),
            not_shown: Vec::new(),
            timings: Timings::default(),
            rerun: Vec::new(),
            folder: None,
            files: Vec::new(),
            timeline: Timeline::default(),
            diagnosis: None,
        }
    }

    fn take_result(&mut self, history: &History) {
        if history.header.watch {
            let records = history.records.iter().cloned().map(Ok::<_, Infallible>);
            let Ok(()) = self.take_watch(history.header.clone(), records);
            return;
        }
        let indexed = IndexedHistory::of(history);
        self.take_judgement(indexed.judge());
        self.troubles = troubles_of_indexed(&indexed);
        self.unscripted = history.header.scenario.is_none();
        if self.unscripted {
            self.weigh_troubles();
        }
        self.started = history.records.first().map(|record| record.at);
        self.finished = history.records.last().map(|record| record.at);
        self.cut_short = is_cut_short(history);
        self.timings = Timings::of_indexed(&indexed);
        self.timeline = Timeline::of(&indexed);
        if self.needs_attention() {
            self.timeline.keep_log(history);
        }
    }

    /// A scenario provokes troubles and says what must come of them. Anywhere else, one that
    /// lasts keeps the evidence from being held.
    pub(super) fn weigh_troubles(&mut self) {
        let lasting = self.troubles.iter().filter(|trouble| trouble.needs_attention());
        let mut kinds: Vec<_> = lasting.map(|trouble| trouble.kind.name()).collect();
        kinds.dedup();
        if !kinds.is_empty() && self.verdict <= Verdict::Inconclusive {
            let lasts = format!("trouble lasts to the end of the evidence: {}", kinds.join(", "));
            let reasons: Vec<_> = [lasts].into_iter().chain(self.reason.take()).collect();
            (self.verdict, self.reason) = (Verdict::Inconclusive, Some(reasons.join("\n")));
        }
    }

    pub(super) fn take_judgement(&mut self, judgement: Judgement) {
        (self.verdict, self.reason) = (judgement.verdict, judgement.reason);
        self.outweighed = judgement.outweighed;
        (self.findings, self.not_shown) = (judgement.findings, judgement.not_shown);
    }

    /// Its name, and its repetition after the first.
    pub fn label(&self) -> String {
        match self.repetition {
            0 | 1 => self.name.clone(),
            repetition => format!("{} #{repetition}", self.name),
        }
    }

    pub fn seconds(&self) -> Option<f64> {
        Some(text::seconds_between(self.started?, self.finished?))
    }

    pub(crate) fn needs_attention(&self) -> bool {
        self.verdict > Verdict::Held
    }

    /// The findings that count against it, violations first.
    pub(crate) fn problems(&self) -> Vec<&Finding> {
        let counts = |finding: &&Finding| finding.verdict > Verdict::Held && !finding.expected;
        let mut problems: Vec<_> = self.findings.iter().filter(counts).collect();
        problems.sort_by_key(|finding| std::cmp::Reverse(finding.verdict));
        problems
    }

    /// Its verdict's cause, in one line.
    pub(crate) fn cause(&self) -> Option<String> {
        let finding = self.problems().into_iter().next();
        match (finding, &self.reason) {
            (Some(finding), reason) if finding.verdict == Verdict::Violated || reason.is_none() => {
                Some(format!("{}: {}", finding.invariant, text::line(&finding.message)))
            }
            (_, reason) => reason.as_deref().map(text::first_line),
        }
    }

    /// Such as `+4.20 s`.
    pub(crate) fn offset(&self, at: Timestamp) -> String {
        match self.seconds_to(at) {
            near @ -1000.0..1000.0 => format!("{near:+.2} s"),
            earlier @ ..0.0 => text::duration(earlier),
            later => format!("+{}", text::duration(later)),
        }
    }

    /// Negative for a time that a dump states, which is earlier than the dump itself.
    pub(crate) fn seconds_to(&self, at: Timestamp) -> f64 {
        text::seconds_between(self.started.unwrap_or(at), at)
    }

    /// A line for a shell.
    pub(crate) fn rerun_command(&self) -> Option<String> {
        (!self.rerun.is_empty()).then(|| text::shell_line(&self.rerun))
    }
}

pub(super) fn is_cut_short(history: &History) -> bool {
    match history.records.last().map(|record| &record.event) {
        Some(Event::Script(Script::End(ending))) => *ending == Ending::Interrupted,
        _ => history.header.scenario.is_some(),
    }
}
