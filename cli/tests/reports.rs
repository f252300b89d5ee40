//! `plumbline report` and `plumbline gate`, as a release script calls them.

use std::{fs, process::Command};

use plumbline_history::{
    Autoscaler, Ending, Event, Header, Recorder, ScenarioInfo, Script, Version,
};
use plumbline_reports::{Planned, RunFolder};
use tempfile::TempDir;

const KARPENTER: Autoscaler = Autoscaler::Karpenter { version: Some(Version::new(1, 14, 0)) };

struct Desk(TempDir);

impl Desk {
    /// Holds the runs `green`, `red`, `killed` and `self-test`, none with a report yet.
    fn new() -> Self {
        let desk = Self(TempDir::new().unwrap());
        desk.record("green", KARPENTER, true, true);
        desk.record("red", KARPENTER, false, true);
        desk.record("killed", KARPENTER, true, false);
        desk.record("self-test", Autoscaler::Reference { defect: None }, true, true);
        desk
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
    let desk = Desk::new();
    desk.expect("report green", 0, "1 held");
    desk.expect("report red --format markdown", 1, "## Plumbline: violated");
    desk.expect("report killed --format json", 3, "\"cut_short\": true");
    assert!(desk.0.path().join("killed/report.html").is_file());
    desk.expect("report green/report.json", 0, "1 held");
    desk.expect("report .", 2, "is not a Plumbline run");
    desk.expect("report --schema", 0, "\"$schema\"");
}

#[test]
fn report_compares_runs_or_merges_them() {
    let desk = Desk::new();
    desk.expect("report red green", 0, "Verdict changes");
    desk.expect("report red green --out both", 2, "--merge");
    desk.expect("report --merge red green --out both", 1, "1 violated, 1 held");
    desk.expect("gate both", 1, "join::red broke");
    desk.expect("report --merge green self-test --out mixed", 2, "cannot merge self-test");
}

#[test]
fn gate_passes_blocks_and_refuses_with_their_exit_codes() {
    let desk = Desk::new();
    desk.expect("gate green", 0, "no baseline");
    desk.expect("gate green --baseline green red --format json", 0, "\"passed\": true");
    desk.expect("gate red", 1, "BLOCKED");
    desk.expect("gate killed", 1, "join::killed was inconclusive");
    desk.expect("gate self-test", 2, "--allow-self-test");
    desk.expect("gate self-test --allow-self-test", 0, "self-test");
    desk.expect("gate green --baseline self-test", 2, "unlike");
    desk.expect(
        "gate green --baseline self-test --skip-unlike",
        0,
        "left out the baseline self-test",
    );
    desk.expect("gate green --baseline self-test --allow-unlike", 0, "with 1 baseline");
    desk.expect("gate green --baseline absent", 2, "absent");
}

#[test]
fn gate_reads_a_policy_and_points_at_its_mistakes() {
    let desk = Desk::new();
    let policy = desk.0.path().join("policy.yaml");
    fs::write(&policy, "require:\n  scenarios: [join::other]\n").unwrap();
    desk.expect("gate green --policy policy.yaml", 1, "join::other is required");
    fs::write(&policy, "require:\n  scenario: [join::other]\n").unwrap();
    desk.expect("gate green --policy policy.yaml", 2, "policy.yaml, line 2, column 3");
}
