//! A run's folder is whole, or it is refused.

use std::{fs, io::ErrorKind, path::Path, thread};

use jiff::SignedDuration;
use plumbline_history::{Autoscaler, History};
use plumbline_invariants::Verdict::*;
use plumbline_reports::{Planned, Report, RunFolder, RunWriter, gate::Policy};
use tempfile::tempdir;

use crate::{builder::info, gate::gate, runs::*};

const MANIFEST: &str = "run-manifest.json";
const RED: &str = "scenarios/red/history.jsonl";

fn begun(path: &Path) -> RunWriter {
    let writer = RunWriter::take_over(path).unwrap();
    writer.begin().unwrap();
    writer
}

/// A complete run with its reports: `green` twice, `red`, a skip and a recorded error.
fn write_run(path: &Path) {
    let writer = begun(path);
    let run = run_in(path, &[("green", true), ("red", false)]);
    record(&run, &Planned { repetition: 2, ..planned("green") }, &checked("green", true));
    run.plan(&skipped("skip")).unwrap();
    run.record_catalogue(&["green", "red", "skip"].map(info)).unwrap();
    run.record_error("it leaked").unwrap();
    writer.complete().unwrap();
    assert_eq!(run.write_report().unwrap().verdict, Violated);
}

/// Makes it a folder as it was written before there were manifests.
fn strip_manifest(path: &Path) {
    for scenario in RunFolder::open(path).unwrap().scenarios().unwrap() {
        let plan = scenario.path().join("planned.json");
        let text = fs::read_to_string(&plan).unwrap();
        fs::write(plan, text.replace(",\n  \"in_manifest\": true", "")).unwrap();
    }
    fs::remove_file(path.join(MANIFEST)).unwrap();
}

fn put(run: &Path, file: &str, history: &History) {
    history.write(fs::File::create(run.join(file)).unwrap()).unwrap();
}

fn remove(run: &Path, part: &str) {
    fs::remove_file(run.join(part)).or_else(|_| fs::remove_dir_all(run.join(part))).unwrap();
}

fn rename(run: &Path, from: &str, to: &str) {
    fs::rename(run.join(from), run.join(to)).unwrap();
}

#[track_caller]
fn assert_refused(run: &Path, words: &str) {
    let report = || fs::read(run.join("report.json")).ok();
    let (before, folder, out) = (report(), RunFolder::open(run).unwrap(), tempdir().unwrap());
    let errors = [
        Report::open(run).err(),
        folder.write_report().err(),
        RunFolder::merge(&[folder], out.path()).err(),
    ];
    for error in errors {
        let error = error.unwrap_or_else(|| panic!("accepted: {words}")).to_string();
        assert!(error.contains(words) && error.contains("; "), "{error}\nlacks: {words}");
    }
    assert_eq!(report(), before);
}

type Damage = fn(&Path);

const DAMAGE: [(Damage, &str); 14] = [
    (|run| remove(run, "scenarios/red/planned.json"), "red/planned.json: it was part of"),
    (|run| rename(run, "scenarios/red/planned.json", "scenarios/red/planned.json.gz"), "gunzip"),
    (|run| fs::write(run.join("scenarios/red/planned.json"), "{}").unwrap(), "it is not a"),
    (|run| remove(run, "scenarios/red"), "scenarios/red: it was part of"),
    (|run| remove(run, "scenarios/green+2"), "green+2: it was part of"),
    (|run| remove(run, RED), "red/history.jsonl: it was part of"),
    (|run| remove(run, "errors"), "errors: the run recorded 1 failure"),
    (|run| remove(run, "catalogue.json"), "catalogue.json: it was part of"),
    (|run| put(run, RED, &checked("green", true)), "the history of green, not of red"),
    (|run| put(run, "scenarios/skip/history.jsonl", &checked("skip", true)), "did not run"),
    (
        |run| rename(run, "scenarios/green/planned.json", "scenarios/red/planned.json"),
        "planned.json",
    ),
    (|run| fs::write(run.join(RED), "").unwrap(), "red/history.jsonl is not"),
    (
        |run| {
            let mut later = checked("red", true);
            later.records.iter_mut().for_each(|it| it.at += SignedDuration::from_hours(1));
            put(run, RED, &later);
        },
        "not the history that this run recorded",
    ),
    (
        |run| {
            let mut cut = checked("red", false);
            cut.records.truncate(1);
            put(run, RED, &cut);
        },
        "has lost records",
    ),
];

#[test]
fn damage_is_refused_by_the_manifest_alone_or_by_the_report_alone() {
    let kinds: [Damage; 3] = [|_| {}, |run| remove(run, "report.json"), strip_manifest];
    for (damage, words) in DAMAGE {
        for make_kind in kinds {
            let run = tempdir().unwrap();
            write_run(run.path());
            make_kind(run.path());
            assert_eq!(Report::open(run.path()).unwrap().verdict, Violated);
            damage(run.path());
            assert_refused(run.path(), words);

            write_run(run.path());
        }
    }
}

#[test]
fn a_manifest_also_misses_one_record_every_scenario_and_itself_and_knows_a_stranger() {
    let damage: [(Damage, &str); 4] = [
        (|run| remove(run, MANIFEST), "run-manifest.json: it was part of"),
        (|run| remove(run, "scenarios"), "scenarios/green: it was part of"),
        (
            |run| {
                let mut history = checked("red", false);
                history.records.remove(1);
                put(run, RED, &history);
            },
            "has lost records",
        ),
        (
            |run| {
                run_in(&run.join("other"), &[("stranger", true)]);
                rename(run, "other/scenarios/stranger", "scenarios/stranger");
            },
            "stranger: the run did not plan it",
        ),
    ];
    for (damage, words) in damage {
        let run = tempdir().unwrap();
        write_run(run.path());
        damage(run.path());
        assert_refused(run.path(), words);
    }
}

#[test]
fn with_neither_manifest_nor_report_the_plans_and_headers_must_agree() {
    let damage: [(Damage, &str); 4] = [
        (|run| remove(run, "scenarios/red/planned.json"), "red/planned.json: it was part of"),
        (|run| remove(run, "scenarios/green"), "scenarios/green: it was part of"),
        (|run| put(run, RED, &checked("green", true)), "the history of green"),
        (
            |run| {
                let mut history = checked("red", true);
                history.header.autoscaler = Autoscaler::Reference { defect: None };
                put(run, RED, &history);
            },
            "both Karpenter v1.14.0 and reference",
        ),
    ];
    for (damage, words) in damage {
        let run = tempdir().unwrap();
        write_run(run.path());
        strip_manifest(run.path());
        remove(run.path(), "report.json");
        damage(run.path());
        assert_refused(run.path(), words);
    }
}

#[test]
fn line_endings_and_a_users_own_files_are_no_damage() {
    let run = tempdir().unwrap();
    write_run(run.path());
    for file in [RED, MANIFEST].map(|file| run.path().join(file)) {
        fs::write(&file, fs::read_to_string(&file).unwrap().replace('\n', "\r\n")).unwrap();
    }
    fs::create_dir(run.path().join("scenarios/notes")).unwrap();
    assert_eq!(Report::open(run.path()).unwrap().verdict, Violated);
}

#[test]
fn a_run_that_did_not_finish_is_rendered_and_merged_but_never_green() {
    let folder = tempdir().unwrap();
    let [killed, test, out] = ["killed", "test", "out"].map(|name| folder.path().join(name));
    drop(begun(&killed));
    drop(RunWriter::join(&test, "b").unwrap());
    for part in [killed, test] {
        let part = run_in(&part, &[("a", true)]);
        let merged = RunFolder::merge(std::slice::from_ref(&part), &out).unwrap();
        for report in [part, merged].map(|run| run.write_report().unwrap()) {
            assert_eq!((report.verdict, report.scenarios[0].verdict), (Inconclusive, Held));
            let decision = gate(&Policy::default(), &[]).decide(&report).unwrap();
            assert!(decision.blocks[0].reason.contains("did not finish"));
        }
    }
}

#[test]
fn the_red_report_of_a_killed_run_outlives_its_history() {
    let run = tempdir().unwrap();
    drop(begun(run.path()));
    run_in(run.path(), &[("red", false)]).write_report().unwrap();
    remove(run.path(), RED);
    assert_refused(run.path(), "history.jsonl: it was part of");
}

#[test]
fn a_merge_that_fails_while_it_copies_is_not_green() {
    let folder = tempdir().unwrap();
    let part = run_in(&folder.path().join("part"), &[("a", true), ("b", false)]);
    let out = folder.path().join("out");
    run_in(&out, &[("a", true)]).write_report().unwrap();
    fs::write(out.join("scenarios/b"), "in the way").unwrap();
    assert!(RunFolder::merge(&[part], &out).is_err());
    assert!(Report::open(&out).unwrap().verdict > Held && !out.join("report.json").exists());
}

#[test]
fn a_run_has_its_folder_to_itself_and_tests_share_one_by_scenario() {
    let folder = tempdir().unwrap();
    let is_busy =
        |it: std::io::Result<RunWriter>| it.unwrap_err().kind() == ErrorKind::ResourceBusy;
    let run = begun(folder.path());
    assert!(is_busy(RunWriter::take_over(folder.path())));
    assert!(is_busy(RunWriter::join(folder.path(), "a")));
    drop(run);
    let _tests = ["a", "b"].map(|name| RunWriter::join(folder.path(), name).unwrap());
    assert!(is_busy(RunWriter::take_over(folder.path())));
    assert!(is_busy(RunWriter::join(folder.path(), "a")));
}

#[test]
fn tests_add_to_one_folder_at_once_and_a_retry_replaces_a_killed_one() {
    let folder = tempdir().unwrap();
    let test = |name: &str| {
        let writer = RunWriter::join(folder.path(), name).unwrap();
        writer.folder().record_catalogue(&[]).unwrap();
        record(writer.folder(), &planned(name), &checked(name, true));
        writer.complete().unwrap();
        assert_eq!(Report::of_scenario(writer.folder(), name).unwrap().verdict, Held);
    };
    run_in(folder.path(), &[("0", false), ("older", true)]).write_report().unwrap();
    strip_manifest(folder.path());
    drop(RunWriter::join(folder.path(), "0").unwrap());
    thread::scope(|scope| (0..16).for_each(|it| _ = scope.spawn(move || test(&it.to_string()))));
    let report = Report::open(folder.path()).unwrap();
    assert_eq!((report.verdict, report.scenarios.len()), (Held, 17));
    remove(folder.path(), "scenarios/7");
    assert_refused(folder.path(), "scenarios/7");
}
