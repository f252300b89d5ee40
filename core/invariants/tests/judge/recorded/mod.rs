//! Histories recorded from real Karpenter, in `fixtures/histories`.

pub mod edit;
mod mutations;
mod past_bugs;
mod plain_outcomes;
mod plain_rules;
mod trace;

use std::{collections::BTreeMap, fmt::Write, fs, path::Path, sync::LazyLock};

use plumbline_history::*;
use plumbline_invariants::*;

use crate::{
    examples::{RecordedEdit, recorded_edits},
    verdicts::assert_no_prefix_adds_a_violation,
};

/// By `<release>/<suite>.<name>`.
static RECORDED: LazyLock<BTreeMap<String, History>> = LazyLock::new(|| {
    let entries = |folder: &Path| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/histories");
    let files = entries(&root).filter(|path| path.is_dir()).flat_map(|release| entries(&release));
    let read = |file: std::path::PathBuf| {
        let name = file.strip_prefix(&root).unwrap().to_str().unwrap().replace(".jsonl.gz", "");
        (name, History::open(&file).unwrap())
    };
    files.map(read).collect()
});

fn recorded(name: &str) -> &'static History {
    RECORDED.get(name).unwrap_or_else(|| panic!("{name} is not in fixtures/histories"))
}

fn findings_of(history: &History, invariant: Invariant) -> Vec<Finding> {
    let findings = judge(history).findings.into_iter();
    findings.filter(|finding| finding.invariant == invariant.name).collect()
}

fn verdict_of(history: &History, invariant: Invariant) -> Option<Verdict> {
    findings_of(history, invariant).iter().map(|finding| finding.verdict).max()
}

fn violations(history: &History) -> Vec<Finding> {
    let findings = judge(history).findings.into_iter();
    findings.filter(|finding| finding.verdict == Verdict::Violated).collect()
}

/// Every violation in `part` must be one that the whole history shows too.
fn assert_no_extra_violation(name: &str, part: &History) {
    let whole = violations(recorded(name));
    for finding in violations(part) {
        assert!(whole.iter().any(|it| it.invariant == finding.invariant), "{name}: {finding:#?}");
    }
}

#[test]
fn recorded_histories_keep_their_verdicts() {
    let mut text = String::new();
    for (name, history) in &*RECORDED {
        writeln!(text, "{name}: {:?}", judge(history).verdict).unwrap();
        for Finding { invariant, message, expected, .. } in violations(history) {
            let expected = if expected { " (expected)" } else { "" };
            writeln!(text, "    {invariant}{expected}: {message}").unwrap();
        }
        for NotShown { invariant, reason, .. } in judge(history).not_shown {
            writeln!(text, "    {invariant} (not shown): {reason}").unwrap();
        }
    }
    insta::assert_snapshot!(text);
}

#[test]
fn a_made_up_breach_of_a_real_history_is_violated() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/breaches");
    for (name, invariant) in [
        ("crash-on-one-refused-write", CONTROLLER_STAYS_UP),
        ("drifted-by-upgrade", UPGRADE_LEAVES_NODES_ALONE),
        ("initialized-before-ready", INITIALIZED_ONLY_WHEN_READY),
        ("launched-before-finalizer", FINALIZER_BEFORE_LAUNCH),
        ("terminated-before-first-eviction", DRAINED_BEFORE_TERMINATE),
    ] {
        let history = History::open(&folder.join(format!("{name}.jsonl.gz"))).unwrap();
        assert_eq!(verdict_of(&history, invariant), Some(Verdict::Violated), "{name}");
    }
}

#[test]
fn each_is_filed_under_its_release_and_scenario() {
    for (name, History { header, .. }) in &*RECORDED {
        let Autoscaler::Karpenter { version: Some(version) } = header.autoscaler else {
            panic!("{name} was not recorded from Karpenter");
        };
        let scenario = header.scenario.as_ref().unwrap().name.replace("::", ".");
        assert_eq!(*name, format!("{version}/{scenario}"));
    }
}

#[test]
fn none_holds_a_path_of_the_machine_that_recorded_it() {
    for (name, history) in &*RECORDED {
        let mut bytes = Vec::new();
        history.write(&mut bytes).unwrap();
        let text = String::from_utf8(bytes).unwrap();
        for root in ["/home/", "/opt/", "/root/", "/tmp/", "/Users/", "/var/", "/work/"] {
            assert!(!text.contains(root), "{name} holds {root}");
        }
    }
}

#[test]
fn a_log_alone_shows_no_more_violations_than_the_whole_history() {
    for (name, history) in &*RECORDED {
        for lowest in [Level::Debug, Level::Info] {
            let is_shown =
                |it: &&Record| matches!(&it.event, Event::Log(line) if line.level >= lowest);
            let records = history.records.iter().filter(is_shown).cloned().collect();
            let header = Header { coverage: [Source::Log].into(), ..Header::default() };
            assert_no_extra_violation(name, &History { header, records });
        }
    }
}

/// What a cluster that we do not own shows.
fn without_proxies(history: &History, with_log: bool) -> History {
    let mut history = history.clone();
    let unseen = [Source::ApiWrites, Source::CloudCalls, Source::Queue];
    history.header.coverage.retain(|it| !unseen.contains(it) && (with_log || *it != Source::Log));
    history.records.retain(|record| match record.event {
        Event::ApiWrite(_) | Event::CloudCall(_) => false,
        Event::Queue(QueueEvent::Received { .. } | QueueEvent::Deleted { .. }) => false,
        Event::Log(_) => with_log,
        _ => true,
    });
    history
}

#[test]
fn fewer_sources_show_no_more_violations_than_all() {
    for (name, history) in &*RECORDED {
        assert_no_extra_violation(name, &without_proxies(history, true));
        assert_no_extra_violation(name, &without_proxies(history, false));
    }
}

#[test]
fn a_replacement_is_judged_without_the_proxies_and_without_the_log() {
    for with_log in [true, false] {
        let history = without_proxies(recorded("v1.14.0/replacement.slow_replacement"), with_log);
        assert_eq!(verdict_of(&history, REPLACEMENT_BEFORE_DRAIN), Some(Verdict::Held));
        assert_eq!(verdict_of(&history, DRAINED_BEFORE_TERMINATE), Some(Verdict::Held));
        assert_eq!(verdict_of(&history, REPLACEMENT_READY_AT_EVICTION), Some(Verdict::Held));
    }
}

#[test]
fn no_prefix_of_a_real_run_shows_a_violation_that_later_records_excuse() {
    for (name, history) in &*RECORDED {
        let tick = |index: usize| history.records[index].at.as_second() / 2;
        let lengths = (1..history.records.len()).filter(|&index| tick(index) != tick(index - 1));
        assert_no_prefix_adds_a_violation(name, history, lengths);
    }
}

#[test]
fn each_edit_breaks_a_promise_that_its_history_kept() {
    let mut wrong = Vec::new();
    for RecordedEdit { breaks, scenario, title, apply } in recorded_edits() {
        let history = recorded(&format!("v1.14.0/{scenario}"));
        let mut editor = edit::HistoryEditor(history.clone());
        apply(&mut editor);
        let (before, after) = (verdict_of(history, breaks), verdict_of(&editor.finish(), breaks));
        if before > Some(Verdict::Held) || after != Some(Verdict::Violated) {
            wrong.push(format!("{title}: {} went from {before:?} to {after:?}", breaks.name));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn every_promise_has_a_proof_that_it_can_fail() {
    let by_edit = recorded_edits().map(|edit| edit.breaks);
    let by_release = past_bugs::all().map(|bug| bug.caught_by);
    let proven: Vec<_> = by_edit.chain(by_release).collect();
    for promise in all().iter().filter(|it| it.kind == InvariantKind::Promise) {
        assert!(proven.contains(promise), "nothing shows that {} can fail", promise.name);
    }
}

/// A watch knows of no injected fault, and so would rightly blame the controller for its effects.
#[test]
fn a_watch_accuses_no_more_than_the_whole_wherever_it_begins() {
    let is_injected =
        |it: &Record| matches!(it.event, Event::Fault(_) | Event::Script(Script::Backdate { .. }));
    for (name, history) in RECORDED.iter().filter(|(_, it)| !it.records.iter().any(is_injected)) {
        let whole = violations(history);
        for first in (0..history.records.len()).step_by(history.records.len() / 40 + 1) {
            for finding in violations(&crate::watches::watched_from(history, first)) {
                let is_known = whole.iter().any(|it| it.invariant == finding.invariant);
                assert!(is_known, "{name} from record {first}: {finding:#?}");
            }
        }
    }
}
