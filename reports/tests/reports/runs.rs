//! Made-up runs and reports.

use std::{fs::File, path::Path};

use plumbline_history::{History, Script};
use plumbline_invariants::{Evidence, Finding, InvariantKind, Verdict};
use plumbline_reports::{
    Basis, NamedRun, NodeTimings, Phase, Planned, Report, RunFolder, ScenarioFolder,
    ScenarioReport, Span,
};

use crate::builder::{self, Builder, info, time};

pub fn planned(name: &str) -> Planned {
    let header = Builder::new(name).header;
    Planned {
        scenario: info(name),
        repetition: 1,
        skipped: None,
        environment: header.environment.unwrap(),
        autoscaler: header.autoscaler,
        rerun: ["plumbline", "run", name, "--karpenter", "my builds/v1.14.0"]
            .map(String::from)
            .into(),
    }
}

pub fn skipped(name: &str) -> Planned {
    Planned { skipped: Some("it needs real nodes".into()), ..planned(name) }
}

/// A history that holds or is violated by the scenario's own check alone.
pub fn checked(name: &str, met: bool) -> History {
    let mut builder = Builder::new(name);
    let (what, seen) = ("the node is arm64".into(), "amd64".into());
    builder.script(1.0, Script::Check { what, met, subjects: vec!["a".into()], seen });
    builder.end(2.0)
}

pub fn record(run: &RunFolder, planned: &Planned, history: &History) -> ScenarioFolder {
    let folder = run.plan(planned).unwrap();
    history.write(File::create(folder.history()).unwrap()).unwrap();
    folder
}

/// Each scenario holds if its flag is set.
pub fn run_in(path: &Path, scenarios: &[(&str, bool)]) -> RunFolder {
    let run = RunFolder::create(path).unwrap();
    for (name, met) in scenarios {
        record(&run, &planned(name), &checked(name, *met));
    }
    run
}

pub fn report_of(scenarios: &[(&str, bool)], more: impl FnOnce(&RunFolder)) -> Report {
    let folder = tempfile::tempdir().unwrap();
    let run = run_in(folder.path(), scenarios);
    more(&run);
    Report::of(&run).unwrap()
}

pub fn named(name: &str, report: Report) -> NamedRun {
    NamedRun { name: name.into(), report }
}

/// The same results, from a run that many hours before.
pub fn earlier(mut report: Report, hours: i64) -> Report {
    for scenario in &mut report.scenarios {
        scenario.started = scenario.started.map(|at| at - jiff::SignedDuration::from_hours(hours));
    }
    report
}

pub fn violation(invariant: &str, kind: InvariantKind) -> Finding {
    Finding {
        invariant: invariant.into(),
        topic: "replacement".into(),
        kind,
        verdict: Verdict::Violated,
        expected: false,
        subjects: Vec::new(),
        message: "it went wrong".into(),
        evidence: Vec::new(),
    }
}

pub fn violate(scenario: &mut ScenarioReport, finding: Finding) {
    (scenario.verdict, scenario.reason) = (Verdict::Violated, None);
    (scenario.findings, scenario.outweighed) = (vec![finding], None);
}

pub fn node(spans: impl IntoIterator<Item = (Phase, f64)>) -> NodeTimings {
    let span = |(phase, seconds)| Span { phase, start: time(0.0), seconds, basis: Basis::Real };
    NodeTimings { spans: spans.into_iter().map(span).collect(), ..NodeTimings::default() }
}

/// One scenario of each verdict, with `old` as the name of the claim at fault. The finding is set
/// here, so that snapshots do not change with an invariant's wording.
pub fn mixed(old: &str) -> Report {
    const NAME: &str = "replacement::drift";
    let mut builder = builder::replacement(NAME, old, 22.0);
    builder.log(21.9, old, plumbline_history::Fact::TerminationStarted);
    let history = builder.end(40.0);
    let mut report = report_of(&[("join::one_pod", true)], |run| {
        let folder = record(run, &planned(NAME), &history);
        std::fs::write(folder.path().join("diagnosis.txt"), format!("Look at {old}.\n")).unwrap();
        run.plan(&skipped("join::real_image")).unwrap();
        run.plan(&planned("join::never_began")).unwrap();
        run.record_error(format!("the environment leaked {old}\nsecond line")).unwrap();
    });
    let proof = |seconds, what: String| {
        let record = history.records.iter().position(|record| record.at == time(seconds)).unwrap();
        Evidence { at: time(seconds), record, what }
    };
    let finding = Finding {
        subjects: vec![old.into(), "new".into()],
        message: format!("{old} was deleted 5.5 s before new was initialized"),
        evidence: vec![
            proof(22.0, format!("{old} deleted")),
            proof(27.5, "new initialized".into()),
        ],
        ..violation("replacement-before-drain", InvariantKind::Promise)
    };
    violate(report.scenarios.last_mut().unwrap(), finding);
    report.setup.host = None;
    report.plumbline = "0.0.0".into();
    report
}

pub fn written(report: &Report, file: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    report.write(folder.path()).unwrap();
    std::fs::read_to_string(folder.path().join(file)).unwrap()
}
