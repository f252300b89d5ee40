use std::fs;

use plumbline_history::Autoscaler;
use plumbline_invariants::Verdict::{self, *};
use plumbline_reports::{Planned, ProfileResult, Report, RunError, RunFolder};
use tempfile::tempdir;

use crate::{builder::info, runs::*};

fn verdicts(report: &Report) -> Vec<(String, Verdict)> {
    report.scenarios.iter().map(|scenario| (scenario.label(), scenario.verdict)).collect()
}

#[test]
fn a_scenario_that_was_planned_and_left_no_history_is_an_error() {
    let report =
        report_of(&[("a::held", true)], |run| _ = run.plan(&planned("b::killed")).unwrap());
    assert_eq!(verdicts(&report), [("a::held".into(), Held), ("b::killed".into(), Error)]);
    assert_eq!(report.verdict, Error);
}

#[test]
fn a_history_cut_anywhere_never_holds() {
    let folder = tempdir().unwrap();
    let run = run_in(folder.path(), &[("a::b", true)]);
    let path = run.scenarios().unwrap()[0].history();
    let whole = fs::read(&path).unwrap();
    for cut in (0..whole.len() - 1).step_by(7) {
        fs::write(&path, &whole[..cut]).unwrap();
        assert!(Report::of(&run).unwrap().verdict > Held, "cut at {cut}");
    }
}

#[test]
fn a_run_of_only_skips_or_with_a_recorded_error_is_an_error_but_a_violation_outweighs_it() {
    assert_eq!(report_of(&[], |run| _ = run.plan(&skipped("a::b")).unwrap()).verdict, Error);
    let leak = |run: &RunFolder| run.record_error("an instance leaked").unwrap();
    assert_eq!(report_of(&[("a::b", true)], leak).verdict, Error);
    assert_eq!(report_of(&[("a::b", false)], leak).verdict, Violated);
}

#[test]
fn planning_again_drops_the_earlier_result() {
    let report = report_of(&[("a::b", true)], |run| _ = run.plan(&planned("a::b")).unwrap());
    assert_eq!(verdicts(&report), [("a::b".into(), Error)]);
}

#[test]
fn any_names_get_folders_of_their_own_inside_the_run() {
    let names = ["a::b", "a.b", "A::b", "a::b+2", "..", "../x", "", "::"];
    let folder = tempdir().unwrap();
    let run = run_in(folder.path(), &names.map(|name| (name, true)));
    run.plan(&Planned { repetition: 2, ..planned("a::b") }).unwrap();
    assert_eq!(run.scenarios().unwrap().len(), names.len() + 1);
    assert_eq!(
        verdicts(&Report::of_scenario(&run, "a::b").unwrap()),
        [("a::b".into(), Held), ("a::b #2".into(), Error)]
    );
}

#[test]
fn clearing_removes_a_run_and_keeps_the_users_files() {
    let folder = tempdir().unwrap();
    let run = run_in(folder.path(), &[("a::b", true)]);
    run.record_error("oops").unwrap();
    run.record_catalogue(&[info("a::b")]).unwrap();
    run.write_report().unwrap();
    let theirs = ["errors/notes.json", "notes.md", "scenarios/mine.yaml"]
        .map(|name| folder.path().join(name));
    theirs.iter().for_each(|path| fs::write(path, "mine").unwrap());
    run.clear().unwrap();
    let entries = |path: &str| fs::read_dir(folder.path().join(path)).unwrap().count();
    assert_eq!([".", "errors", "scenarios"].map(entries), [3, 1, 1]);
    assert!(theirs.iter().all(|path| path.exists()));

    fs::write(folder.path().join("report.json"), "{}").unwrap();
    run.clear().unwrap();
    assert!(folder.path().join("report.json").exists());
}

#[test]
fn a_profile_passes_only_when_all_of_it_is_known_to_have_held() {
    let result = |met, catalogue: &[&str], skip: Option<&str>| {
        let report = report_of(&[("a", met)], |run| {
            if !catalogue.is_empty() {
                run.record_catalogue(&Vec::from_iter(catalogue.iter().map(|name| info(name))))
                    .unwrap();
            }
            skip.map(|name| run.plan(&skipped(name)).unwrap());
        });
        report.profiles[0].result
    };
    assert_eq!(result(true, &["a"], None), ProfileResult::Passed);
    assert_eq!(result(true, &["a", "b"], Some("b")), ProfileResult::Partial);
    assert_eq!(result(true, &["a", "b"], None), ProfileResult::Partial);
    assert_eq!(result(true, &[], None), ProfileResult::Partial);
    assert_eq!(result(false, &["a", "b"], Some("b")), ProfileResult::Failed);
}

#[test]
fn a_newer_format_is_refused_by_name_in_every_kind_of_file() {
    for file in [
        "report.json",
        "run-manifest.json",
        "catalogue.json",
        "scenarios/a/planned.json",
        "scenarios/a/history.jsonl",
    ] {
        let folder = tempdir().unwrap();
        let run = run_in(folder.path(), &[("a", true)]);
        run.record_catalogue(&[]).unwrap();
        run.write_report().unwrap();
        let path = folder.path().join(file);
        let text = fs::read_to_string(&path).unwrap();
        fs::write(
            &path,
            text.replace("\"version\": 1", "\"version\": 9")
                .replace("\"version\":1", "\"version\":9"),
        )
        .unwrap();
        let error = Report::open(folder.path()).unwrap_err().to_string();
        assert!(
            error.contains(file) && error.contains("format 9") && error.contains("upgrade"),
            "{error}"
        );
    }
}

#[test]
fn what_is_no_run_is_refused() {
    let folder = tempdir().unwrap();
    assert!(matches!(Report::open(folder.path()), Err(RunError::NotARun { .. })));
    assert!(matches!(Report::open(&folder.path().join("absent")), Err(RunError::Io { .. })));
    fs::write(folder.path().join("report.json"), r#"{"verdict": "held"}"#).unwrap();
    assert!(matches!(Report::open(folder.path()), Err(RunError::NotARun { .. })));
    fs::write(folder.path().join("report.json"), r#"{"format": "plumbline-rep"#).unwrap();
    assert!(matches!(Report::open(folder.path()), Err(RunError::Damaged { .. })));
}

#[test]
fn merged_partitions_keep_every_result_error_and_file() {
    let folder = tempdir().unwrap();
    let parts = [
        run_in(&folder.path().join("1"), &[("a", true), ("both", true)]),
        run_in(&folder.path().join("2"), &[("b", true), ("both", false)]),
    ];
    for part in &parts {
        part.plan(&skipped("skip")).unwrap();
    }
    parts[1].record_error("it leaked").unwrap();
    let console = parts[0].scenarios().unwrap()[0].path().join("console");
    fs::create_dir(&console).and_then(|()| fs::write(console.join("i-1.txt"), "boot")).unwrap();

    let merged = RunFolder::merge(&parts, &folder.path().join("out")).unwrap();
    let report = Report::of(&merged).unwrap();
    let expected =
        [("a", Held), ("b", Held), ("both", Held), ("both #2", Violated), ("skip", Skipped)];
    assert_eq!(verdicts(&report), expected.map(|(name, verdict)| (name.to_owned(), verdict)));
    assert_eq!(report.errors, ["it leaked"]);
    assert_eq!(report.scenarios[0].files, ["console/i-1.txt", "history.jsonl"]);
}

#[test]
fn a_merge_refuses_unlike_parts_a_doubled_part_and_a_part_as_its_output() {
    let folder = tempdir().unwrap();
    let [one, other] = ["1", "2"].map(|name| run_in(&folder.path().join(name), &[]));
    record(&one, &planned("a"), &checked("a", true));
    other
        .plan(&Planned { autoscaler: Autoscaler::Reference { defect: None }, ..planned("b") })
        .unwrap();
    let out = folder.path().join("out");
    for (parts, out) in [
        (vec![one.clone(), other], &*out),
        (vec![one.clone(); 2], &out),
        (vec![one.clone()], one.path()),
    ] {
        assert!(matches!(RunFolder::merge(&parts, out), Err(RunError::Unmergeable { .. })));
    }
    assert_eq!(Report::of(&one).unwrap().verdict, Held);
}
