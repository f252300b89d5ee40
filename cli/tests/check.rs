use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use plumbline_history::{Ending, Event, History, Record, ScenarioInfo, Script};
use plumbline_reports::{Planned, RunFolder};
use serde::Deserialize;
use serde_json::Value;

const SPOT: &str = "spot-drains-before-replacement-v1.4/input.log";
const NEVER_JOINS: &str = "never-joins-15-minute-loop-v0.34/input.log";
const DELETING_CLAIM: &str = "deleting-nodeclaim-no-clock-v1.0/input.yaml";
const REJECTED: &str = "finalizer-removal-rejected-v1.0/input.log";

struct Outcome {
    code: i32,
    stdout: String,
    stderr: String,
}

#[derive(Debug, Deserialize)]
struct Answer {
    verdict: String,
    findings: Vec<Finding>,
    read: Value,
}

#[derive(Debug, Deserialize, PartialEq)]
struct Finding {
    topic: String,
    verdict: String,
    subjects: Vec<String>,
    message: String,
}

#[derive(Deserialize)]
struct Expected {
    verdict: String,
    topics: Vec<String>,
    subjects: Vec<String>,
}

fn samples() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../core/evidence/samples")
}

fn sample(name: &str) -> String {
    fs::read_to_string(samples().join(name)).unwrap()
}

fn check(arguments: &[&str], input: &str) -> Outcome {
    let mut child = Command::new(env!("CARGO_BIN_EXE_plumbline"))
        .current_dir(samples())
        .arg("check")
        .args(arguments)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Outcome {
        code: output.status.code().unwrap(),
        stdout: text(output.stdout),
        stderr: text(output.stderr),
    }
}

/// The JSON answer, which the exit code must agree with.
fn answer(arguments: &[&str], input: &str) -> Answer {
    let outcome = check(&[arguments, &["--format", "json"]].concat(), input);
    let answer: Answer = serde_json::from_str(&outcome.stdout).expect(&outcome.stderr);
    assert_eq!(
        ["held", "violated", "error", "inconclusive"][outcome.code as usize],
        answer.verdict
    );
    answer
}

impl Answer {
    fn deciding(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.verdict == self.verdict)
    }

    fn says(&self, words: &[&str]) -> bool {
        self.deciding().any(|finding| words.iter().all(|word| finding.message.contains(word)))
    }
}

#[test]
fn every_sample_gets_its_verdict_and_names_its_subjects() {
    let folders = fs::read_dir(samples()).unwrap().map(|entry| entry.unwrap().path());
    let folders: Vec<_> = folders.filter(|path| path.is_dir()).collect();
    assert!(!folders.is_empty());
    for folder in folders {
        let expected: Expected =
            serde_json::from_slice(&fs::read(folder.join("expect.json")).unwrap()).unwrap();
        let mut files = fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path());
        let input = files.find(|file| file.file_stem().unwrap() == "input").unwrap();
        let answer = answer(&[input.to_str().unwrap()], "");
        let context = format!("{}: {answer:#?}", folder.display());
        assert_eq!(answer.verdict, expected.verdict, "{context}");
        assert_eq!(answer.read["unread_lines"], 0, "{context}");
        assert!(
            answer.deciding().any(|finding| expected.topics.contains(&finding.topic)),
            "{context}"
        );
        let named: Vec<_> = answer.deciding().flat_map(|finding| &finding.subjects).collect();
        assert!(expected.subjects.iter().all(|subject| named.contains(&subject)), "{context}");
        assert_eq!(named.is_empty(), expected.subjects.is_empty(), "{context}");
    }
}

#[test]
fn claims_that_are_seconds_old_are_not_blamed() {
    let answer = answer(&[NEVER_JOINS], "");
    let blamed: Vec<_> = answer.deciding().flat_map(|finding| &finding.subjects).collect();
    assert!(
        !blamed.iter().any(|name| ["platform-c9pzm", "platform-x2hrw"].contains(&name.as_str()))
    );
}

#[test]
fn a_stuck_claim_is_violated_once_a_clock_or_its_error_shows_it() {
    assert!(answer(&[DELETING_CLAIM], "").says(&["--at"]));
    assert_eq!(
        answer(&[DELETING_CLAIM, "--at", "2024-08-29T11:14:00Z"], "").verdict,
        "inconclusive"
    );
    let error =
        sample(REJECTED).replace("infra-g5z2k", "steady-m5a-f8c4t").replace("08-16", "08-29");
    for answer in [
        answer(&[DELETING_CLAIM, "--at", "2024-08-29T14:00:00Z"], ""),
        answer(&[DELETING_CLAIM, "-"], &error),
    ] {
        assert_eq!(answer.verdict, "violated");
        assert!(answer.says(&["1578", "v1.0.4"]), "{answer:#?}");
    }
}

#[test]
fn a_later_time_does_not_make_a_logs_silence_longer() {
    let log = "log-ends-84s-after-launch-v0.30/input.log";
    assert_eq!(answer(&[log, "--at", "now"], "").verdict, "inconclusive");
    let later_dump = "kind: Node\nmetadata:\n  name: other\n";
    assert_eq!(answer(&[log, "-", "--at", "now"], later_dump).verdict, "inconclusive");
}

#[test]
fn each_limit_can_be_changed() {
    for flag in ["--join-limit", "--initialize-limit", "--deletion-limit"] {
        assert_eq!(answer(&[SPOT, flag, "10s"], "").verdict, "violated", "{flag}");
        assert_eq!(answer(&[SPOT, flag, "5m"], "").verdict, "held", "{flag}");
        assert_eq!(check(&[SPOT, flag, "0s"], "").code, 2, "{flag}");
    }
}

#[test]
fn a_healthy_table_is_not_accused_of_what_it_does_not_show() {
    let table = "NAME TYPE CAPACITY ZONE NODE READY AGE ID\n\
        a-11111 m5.large spot us-east-1a ip-1 True 40d aws:///us-east-1a/i-0123456789\n\
        b-22222 m5.large spot us-east-1a ip-2 Unknown 9d aws:///us-east-1a/i-0123456780\n\
        c-33333 m5.large spot us-east-1a Unknown 2m\n";
    let healthy = answer(&["-"], table);
    assert_eq!(healthy.verdict, "inconclusive", "{healthy:#?}");
    let stuck = answer(&["-"], &table.replace("2m", "50m"));
    assert_eq!(stuck.verdict, "violated");
    assert!(stuck.deciding().all(|finding| finding.subjects[0] == "c-33333"), "{stuck:#?}");
}

#[test]
fn the_text_gives_timelines_then_what_was_not_read_then_the_verdict() {
    let outcome = check(&["-"], &format!("{}I saw \x1b]0;this\x07\n", sample(SPOT)));
    let parts = [
        "scratch-nvme-l4v8c",
        "removed because",
        "Could not read 1 line",
        "standard input, line 12",
        "HELD",
    ];
    let places = parts.map(|part| {
        outcome.stdout.find(part).unwrap_or_else(|| panic!("{part}: {}", outcome.stdout))
    });
    assert!(places.is_sorted() && !outcome.stdout.contains(['\x1b', '\x07']));
}

#[test]
fn a_decision_is_on_its_nodes_timeline_although_nothing_follows() {
    let line = "2025-05-06T08:00:00Z INFO controller.disruption disrupting via emptiness delete, \
        terminating 1 nodes (0 pods) ip-1/m5.large/spot";
    let outcome = check(&["-"], line);
    assert_eq!(outcome.code, 3);
    assert!(outcome.stdout.contains("node ip-1 chosen for deletion because it was empty"));
}

#[test]
fn no_phase_is_timed_from_one_observation_or_from_a_rounded_age() {
    let launch = sample(SPOT).lines().find(|line| line.contains("launched")).unwrap().to_owned();
    let row = "NAME TYPE NODE READY AGE\nscratch-nvme-y7g2p m5.large Unknown 9m\n";
    let launched =
        r#"{"type":"Launched","status":"True","lastTransitionTime":"2025-05-06T08:00:00Z"}"#;
    let untimed = sample(SPOT).replace(r#""time":"#, r#""removed":"#);
    for text in [format!("{launch}\n{row}"), format!("{row}{launched}"), untimed] {
        let answer: Value =
            serde_json::from_str(&check(&["-", "--format", "json"], &text).stdout).unwrap();
        let nodes = answer["nodes"].as_array().unwrap();
        assert!(
            !nodes.is_empty() && nodes.iter().all(|it| it["spans"] == serde_json::json!([])),
            "{answer:#}"
        );
    }
}

#[test]
fn input_that_cannot_be_judged_is_an_error_that_names_the_cause() {
    for (arguments, input, cause) in [
        (&["-"][..], "it broke at noon", "line 1: it broke at noon"),
        (&["missing.log"], "", "cannot read missing.log"),
        (&[DELETING_CLAIM, "--at", "2024-08-29 14:00"], "", "with its zone"),
        (&[DELETING_CLAIM, "--at", "2024-08-01T00:00:00Z"], "", "cannot have been captured"),
    ] {
        let outcome = check(arguments, input);
        assert_eq!((outcome.code, outcome.stdout.as_str()), (2, ""));
        assert!(outcome.stderr.contains(cause), "{}", outcome.stderr);
    }
}

#[test]
fn the_output_folder_has_a_page_and_a_history_that_is_judged_alike() {
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path().to_str().unwrap();
    let first = answer(&[NEVER_JOINS, "--out", out], "");
    assert!(
        fs::read_to_string(folder.path().join("report.html")).unwrap().contains("platform-q8d2n")
    );
    assert_eq!(answer(&[out], "").findings, first.findings);
    assert_eq!(check(&[out, "--join-limit", "1h"], "").code, 2);
}

#[test]
fn a_saved_run_gets_the_verdict_that_it_was_given_and_is_not_overwritten() {
    let folder = tempfile::tempdir().unwrap();
    let (merged, saved) = (folder.path().join("merged"), folder.path().join("run"));
    check(&[NEVER_JOINS, "--out", merged.to_str().unwrap()], "");
    let mut history = History::open(&merged.join("history.jsonl")).unwrap();
    let scenario = ScenarioInfo { name: "join::sample".into(), ..ScenarioInfo::default() };
    history.header.scenario = Some(scenario.clone());
    let at = history.records.last().unwrap().at;
    history.records.push(Record { at, event: Event::Script(Script::End(Ending::Completed)) });
    let run = RunFolder::create(&saved).unwrap();
    let planned = Planned {
        scenario,
        repetition: 1,
        skipped: None,
        environment: Default::default(),
        autoscaler: history.header.autoscaler.clone(),
        rerun: Vec::new(),
    };
    let own = run.plan(&planned).unwrap();
    history.write(fs::File::create(own.history()).unwrap()).unwrap();
    let report = run.write_report().unwrap();

    for path in [&saved, own.path(), &own.history()] {
        let answer = answer(&[path.to_str().unwrap()], "");
        assert_eq!(answer.verdict, "violated");
        assert_eq!(answer.findings.len(), report.scenarios[0].findings.len());
    }
    assert_eq!(check(&[SPOT, "--out", saved.to_str().unwrap()], "").code, 2);
    assert_eq!(check(&[SPOT, saved.to_str().unwrap()], "").code, 2);
    let other = folder.path().join("other");
    RunFolder::create(&other).unwrap().plan(&planned).unwrap();
    let into_saved =
        |run: &Path| check(&[run.to_str().unwrap(), "--out", saved.to_str().unwrap()], "").code;
    assert_eq!([into_saved(&other), into_saved(&saved)], [2, 1]);
}

fn trouble_samples() -> PathBuf {
    samples().join("../../troubles/samples")
}

#[test]
fn every_trouble_is_named_alone_and_beside_a_healthy_node() {
    #[derive(Deserialize)]
    struct Expected {
        kind: String,
        must_not_accuse: bool,
        must_mention: Vec<Vec<String>>,
    }
    let folders = fs::read_dir(trouble_samples()).unwrap().map(|entry| entry.unwrap().path());
    let folders: Vec<_> = folders.filter(|path| path.is_dir()).collect();
    assert!(!folders.is_empty());
    for folder in folders {
        let expected: Expected =
            serde_json::from_slice(&fs::read(folder.join("expect.json")).unwrap()).unwrap();
        let mut files = fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path());
        let paste =
            fs::read_to_string(files.find(|it| it.file_stem().unwrap() == "input").unwrap());
        let (paste, healthy) = (paste.unwrap(), sample(SPOT));
        for (paths, input) in [
            (&["-"][..], paste.clone()),
            (&["-", SPOT], paste.clone()),
            (&["-"], format!("{paste}\n{healthy}")),
            (&["-"], format!("{healthy}\n{paste}")),
        ] {
            let outcome = check(&[paths, &["--format", "json"]].concat(), &input);
            let answer: Value = serde_json::from_str(&outcome.stdout).expect(&outcome.stderr);
            let all = |key: &str| answer[key].as_array().unwrap().iter();
            let said: String = all("troubles")
                .filter(|it| it["kind"] == *expected.kind)
                .map(|it| format!("{} {} {}", it["subjects"], it["message"], it["next"]))
                .collect();
            let is_said = |word: &String| said.to_lowercase().contains(&word.to_lowercase());
            let context = format!("{}: {answer:#}", folder.display());
            assert!(expected.must_mention.iter().all(|any| any.iter().any(is_said)), "{context}");
            let accuses =
                all("findings").any(|it| it["kind"] == "promise" && it["verdict"] == "violated");
            assert!(!(accuses && expected.must_not_accuse), "{context}");
            assert!(outcome.code != 0 || expected.kind == "drift-reason", "{context}");
        }
    }
}

#[test]
fn an_unknown_error_opens_every_format_and_is_not_held() {
    let error = r#"{"level":"ERROR","logger":"controller","message":"the <flux> broke \u001b[2J"}"#;
    let folder = tempfile::tempdir().unwrap();
    let outcome = check(
        &["-", "--out", folder.path().to_str().unwrap()],
        &format!("{}{error}\n", sample(SPOT)),
    );
    assert_eq!(outcome.code, 3);
    assert!(
        outcome.stdout.starts_with("TROUBLE unknown-error") && !outcome.stdout.contains('\x1b')
    );
    for (file, said, before) in [
        ("report.html", "the &lt;flux&gt; broke", "id=\"failures\""),
        ("report.md", "the <flux> broke", "### evidence"),
        ("report.json", "the <flux> broke", "\"findings\""),
        ("junit.xml", "the &lt;flux&gt; broke", "</testcase>"),
        ("metrics.txt", "kind=\"unknown-error\",lasting=\"true\"} 1", "# EOF"),
    ] {
        let text = fs::read_to_string(folder.path().join(file)).unwrap();
        assert!(text[..text.find(before).unwrap()].contains(said), "{file}: {text}");
    }
}

#[test]
fn a_scenario_keeps_its_verdict_and_one_that_fails_explains_itself() {
    let recorded = |name| format!("../../../fixtures/histories/v1.14.0/{name}.jsonl.gz");
    let provoked = check(&[&recorded("cloud_faults.no_capacity_respelled")], "");
    assert!(provoked.code == 0 && provoked.stdout.contains("no-capacity"), "{}", provoked.stdout);
    let failed = check(&[&recorded("known_issues.claim_deleted_during_create")], "");
    assert!(
        failed.code == 1 && failed.stdout.contains("TROUBLE cluster-sync"),
        "{}",
        failed.stdout
    );
}
