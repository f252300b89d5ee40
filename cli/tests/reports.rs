//! `plumbline report` and `plumbline gate`, as a release script calls them.

use std::{fs, io::Write, os::unix::fs::PermissionsExt, process::Command};

use plumbline_history::{
    Autoscaler, Ending, Event, Header, History, Recorder, ScenarioInfo, Script, Version,
};
use plumbline_reports::{Planned, RunFolder, RunWriter};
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
    runs.expect("gate green --baseline green --format json", 0, "left out the baseline green");
    runs.expect("gate green --baseline green red", 1, "join::red ran in a baseline");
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
    runs.expect("gate green --baseline self-test --allow-unlike", 1, "with 1 baseline");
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
    fs::write(&policy, "").unwrap();
    runs.expect("gate green --policy policy.yaml", 2, "policy.yaml: the policy is empty");
}

const READERS: [&str; 5] = [
    "check RUN",
    "gate RUN",
    "gate green --baseline RUN",
    "report RUN",
    "report --merge RUN --out copy",
];

#[test]
fn every_reader_refuses_a_run_that_has_lost_a_scenario_and_its_report_stays_red() {
    let runs = Runs::new();
    runs.expect("report --merge red green --out both", 1, "1 violated");
    fs::remove_dir_all(runs.0.path().join("both/scenarios/join.red")).unwrap();
    for reader in READERS {
        runs.expect(&reader.replace("RUN", "both"), 2, "both/scenarios/join.red: it was part of");
    }
    runs.expect("report both/report.json", 1, "1 violated");
}

#[test]
fn every_reader_refuses_a_history_that_expands_out_of_proportion() {
    let runs = Runs::new();
    let gzip = |bytes: &[u8]| {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
        encoder.write_all(bytes).and_then(|()| encoder.finish()).unwrap()
    };
    let history = runs.0.path().join("red/scenarios/join.red/history.jsonl");
    let start = gzip(&fs::read(&history).unwrap());
    fs::remove_file(&history).unwrap();
    for (line_end, words) in [("\n", "the compressed data grows"), (" ", "line 4 is longer")] {
        let eight_gigabytes = gzip((" ".repeat(1 << 20) + line_end).as_bytes()).repeat(8 << 10);
        fs::write(history.with_extension("jsonl.gz"), [&*start, &eight_gigabytes].concat())
            .unwrap();
        for reader in READERS {
            runs.expect(&reader.replace("RUN", "red"), 2, &format!("history.jsonl.gz: {words}"));
        }
    }
}

#[test]
fn a_run_or_a_merge_that_fails_to_start_leaves_no_green_and_destroys_no_history() {
    for failing in [
        "run no-such-scenario --out green",
        "run --env absent.yaml --out green",
        "run --karpenter ./failed-build --out green",
        "report --merge red absent --out green",
        "report --merge red self-test --out green",
    ] {
        let runs = Runs::new();
        runs.expect("report green", 0, "1 held");
        runs.expect(failing, 2, "error");
        runs.expect("gate green", 2, "did not start");
        runs.expect("gate green/report.json", 2, "cannot use");
        runs.expect("check green/scenarios/join.green", 0, "HELD");
    }
}

#[test]
fn a_dry_run_and_a_request_for_help_leave_the_output_alone() {
    let runs = Runs::new();
    runs.expect("run no-such-scenario --dry-run --out green", 2, "error");
    runs.expect("run --karpenter ./failed-build --dry-run --out green", 2, "error");
    runs.expect("run --out green --help", 0, "Usage");
    runs.expect("gate green", 0, "PASSED");
}

#[test]
fn a_folder_that_a_run_is_writing_takes_no_other() {
    let runs = Runs::new();
    let _first = RunWriter::take_over(&runs.0.path().join("busy")).unwrap();
    for second in ["run join::one_node --out busy", "report --merge green --out busy"] {
        runs.expect(second, 2, "another run is writing to busy");
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore)]
fn a_version_file_that_the_controller_contradicts_is_refused() {
    let runs = Runs::new();
    let build = runs.0.path().join("build");
    fs::create_dir_all(build.join("crds")).unwrap();
    fs::write(build.join("crds/all.yaml"), "").unwrap();
    fs::write(runs.0.path().join("other.yaml"), "local: {node_class: {apiVersion: a/v1, kind: B}}")
        .unwrap();
    let (refused, believed) =
        ("says v1.0.0, but the controller logs that it is v1.14.0", "does not define");
    for (logged, flags, words) in [
        ("1.14.0", "", refused),
        ("1.0.0", "", believed),
        ("unspecified", "", believed),
        ("1.14.0", " --env other.yaml", believed),
    ] {
        let line = format!(r#"{{"message":"discovered karpenter version","version":"{logged}"}}"#);
        fs::write(build.join("controller"), format!("#!/bin/sh\necho '{line}'\n")).unwrap();
        fs::set_permissions(build.join("controller"), PermissionsExt::from_mode(0o755)).unwrap();
        fs::write(build.join("VERSION"), "v1.0.0").unwrap();
        runs.expect(&format!("run join::one_node --karpenter build{flags}"), 2, words);
    }
}

#[test]
fn check_and_gate_tell_what_a_scenario_did_not_show() {
    let runs = Runs::new();
    let unseen = plumbline_invariants::all().iter().find(|it| !it.needs.is_empty()).unwrap().name;
    let path = runs.0.path().join("green/scenarios/join.green/history.jsonl");
    let mut history = History::open(&path).unwrap();
    history.records.insert(0, history.records[0].clone());
    history.records[0].event = Event::Script(Script::ExpectExercised { invariant: unseen.into() });
    history.write(fs::File::create(path).unwrap()).unwrap();
    runs.expect("check green", 0, "Not shown");
    let entry = format!("\"not_shown\": [\n    {{\n      \"invariant\": \"{unseen}\"");
    runs.expect("check green --format json", 0, &entry);
    runs.expect("gate green", 0, &format!("{unseen} was not shown in join::green"));
}
