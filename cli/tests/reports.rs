//! `plumbline report` and `plumbline gate`, as a release script calls them.

use std::{fs, process::Command};

use plumbline_history::{
    Autoscaler, Ending, Event, Header, Recorder, ScenarioInfo, Script, Version,
};
use plumbline_reports::{Planned, RunFolder};
use tempfile::TempDir;

const KARPENTER: Autoscaler = Autoscaler::Karpenter { version: Some(Version::new(1, 14, 0)) };

struct Runs(TempDir);

impl Runs {
    /// Holds the runs `green`, `red`, `killed` and `self-test`, none with a report yet.
    fn new() -> Self {
        let runs = Self(TempDir::new().unwrap());
        runs.record("green", KARPENTER, true, true);
        runs.record("red", KARPENTER, false, true);
        runs.record("killed", KARPENTER, true, false);
        runs.record("self-test", Autoscaler::Reference { defect: None }, true, true);
        runs
    }

    fn record(&self, name: &str, autoscaler: Autoscaler, met: bool, ends: bool) {
        let scenario = ScenarioInfo { name: format!("join::{name}"), ..ScenarioInfo::default() };
        let header = Header {
            scenario: Some(scenario.clone()),
            autoscaler: autoscaler.clone(),
            ..Header::default()
        };
        let planned = Planned {
            scenario,
            repetition: 1,
            skipped: None,
            environment: Default::default(),
            autoscaler,
            rerun: vec![],
        };
        let folder = RunFolder::create(self.0.path().join(name)).unwrap().plan(&planned).unwrap();
        let recorder = Recorder::create(&folder.history(), &header).unwrap();
        let (what, seen) = ("it works".into(), "it did not".into());
        recorder.record(Event::Script(Script::Check { what, met, subjects: vec![], seen }));
        if ends {
            recorder.record(Event::Script(Script::End(Ending::Completed)));
        }
    }

    /// Runs a command, and expects this exit code and these words on either stream.
    #[track_caller]
    fn expect(&self, line: &str, code: i32, words: &str) {
        let mut command = Command::new(env!("CARGO_BIN_EXE_plumbline"));
        let output = command.args(line.split(' ')).current_dir(self.0.path()).output().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(
            output.status.code() == Some(code) && text.contains(words),
            "{line}: {}\n{text}",
            output.status
        );
    }
}

#[test]
fn report_renders_a_run_again_and_exits_with_its_verdict() {
    let runs = Runs::new();
    runs.expect("report green", 0, "1 held");
    runs.expect("report red --format markdown", 1, "## Plumbline: violated");
    runs.expect("report killed --format json", 3, "\"cut_short\": true");
    assert!(runs.0.path().join("killed/report.html").is_file());
    runs.expect("report green/report.json", 0, "1 held");
    runs.expect("report .", 2, "is not a Plumbline run");
    runs.expect("report --schema", 0, "\"$schema\"");
}

#[test]
fn report_compares_runs_or_merges_them() {
    let runs = Runs::new();
    runs.expect("report red green", 0, "Verdict changes");
    runs.expect("report red green --out both", 2, "--merge");
    runs.expect("report --merge red green --out both", 1, "1 violated, 1 held");
    runs.expect("gate both", 1, "join::red broke");
    runs.expect("report --merge green self-test --out mixed", 2, "cannot merge self-test");
}

#[test]
fn gate_passes_blocks_and_refuses_with_their_exit_codes() {
    let runs = Runs::new();
    runs.expect("gate green", 0, "no baseline");
    runs.expect("gate green --baseline green red --format json", 0, "\"passed\": true");
    runs.expect("gate red", 1, "BLOCKED");
    runs.expect("gate killed", 1, "join::killed was inconclusive");
    runs.expect("gate self-test", 2, "--allow-self-test");
    runs.expect("gate self-test --allow-self-test", 0, "self-test");
    runs.expect("gate green --baseline self-test", 2, "unlike");
    runs.expect(
        "gate green --baseline self-test --skip-unlike",
        0,
        "left out the baseline self-test",
    );
    runs.expect("gate green --baseline self-test --allow-unlike", 0, "with 1 baseline");
    runs.expect("gate green --baseline absent", 2, "absent");
}

#[test]
fn gate_reads_a_policy_and_points_at_its_mistakes() {
    let runs = Runs::new();
    let policy = runs.0.path().join("policy.yaml");
    fs::write(&policy, "require:\n  scenarios: [join::other]\n").unwrap();
    runs.expect("gate green --policy policy.yaml", 1, "join::other is required");
    fs::write(&policy, "require:\n  scenario: [join::other]\n").unwrap();
    runs.expect("gate green --policy policy.yaml", 2, "policy.yaml, line 2, column 3");
}
