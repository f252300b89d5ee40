//! What a reader is told first: failures, what was not shown, and where to read on.

use plumbline_history::{ControllerEvent, Event, Record, Version};
use plumbline_invariants::{InvariantKind, NotShown};
use plumbline_reports::{Report, terminal};
use serde_json::json;

use crate::{builder::time, formats::AWKWARD, runs::*};

fn brief(report: &Report) -> String {
    terminal::unstyled(&terminal::brief(report))
}

fn every_format(report: &Report) -> [String; 5] {
    let [page, markdown, xml] =
        ["report.html", "report.md", "junit.xml"].map(|file| written(report, file));
    roxmltree::Document::parse(&xml).unwrap();
    [brief(report), terminal::unstyled(&terminal::summary(report)), page, markdown, xml]
}

fn not_shown(invariant: &str, subjects: &[&str], reason: &str) -> NotShown {
    let entry =
        json!({"invariant": invariant, "subjects": subjects, "reason": reason, "evidence": []});
    serde_json::from_value(entry).unwrap()
}

#[test]
fn a_green_run_ends_in_one_line() {
    let report = report_of(&[("join::a", true), ("join::b", true)], |_| {});
    assert_eq!(brief(&report), "HELD Karpenter v1.14.0 on local: 2 held in 2.00 s\n");
}

#[test]
fn a_red_run_keeps_every_failure_and_no_table() {
    let text = brief(&mixed("old"));
    for kept in ["old was deleted 5.5 s", "rerun: ", "leaked old", "join::real_image: it needs"] {
        assert!(text.contains(kept), "{kept}: {text}");
    }
    assert!(["Phase times", "downtime", "Profiles"].iter().all(|table| !text.contains(table)));
    assert!(text.lines().last().unwrap().starts_with("VIOLATED Karpenter v1.14.0"));
}

#[test]
fn scenarios_that_never_began_are_told_of_once() {
    let report = report_of(&[], |run| {
        (0..30).for_each(|number| drop(run.plan(&planned(&format!("join::n{number}"))).unwrap()));
    });
    let text = brief(&report);
    assert!(text.contains("ERROR 30 scenarios\n") && text.lines().count() < 10, "{text}");
}

#[test]
fn what_was_not_shown_is_in_every_format_and_folded_in_the_terminal() {
    let names: Vec<_> = (0..8).map(|number| format!("join::n{number}")).collect();
    let mut report = report_of(&Vec::from_iter(names.iter().map(|it| (&**it, true))), |_| {});
    for (number, scenario) in report.scenarios.iter_mut().enumerate() {
        scenario.not_shown = vec![
            not_shown("close-call", &["a"], &format!("Excuse {number}.")),
            not_shown("own-rule", &[], "Nothing records it."),
        ];
    }
    let [brief, rest @ ..] = every_format(&report);
    let lines: Vec<_> = brief.lines().skip(1).take_while(|line| !line.is_empty()).collect();
    let own = format!("  own-rule, in {}: Nothing records it.", names.join(", "));
    assert_eq!(lines, ["  close-call, 8 times in 8 scenarios, such as: Excuse 0.", &own]);
    for text in rest {
        assert!((0..8).all(|number| text.contains(&format!("Excuse {number}."))), "{text}");
        assert_eq!(text.matches("Nothing records it.").count(), 8, "{text}");
    }

    report.scenarios[0].not_shown = vec![not_shown(AWKWARD, &[AWKWARD], AWKWARD)];
    let texts = every_format(&report);
    assert!(texts.iter().all(|text| !text.contains('\0')));
    assert!(texts[2..].iter().all(|text| !text.contains("<script>")));
}

#[test]
fn a_known_bug_is_linked_with_its_workaround() {
    const URL: &str = "https://github.com/kubernetes-sigs/karpenter/issues/1578";
    let mut report = report_of(&[("join::a", true)], |_| {});
    let mut finding = violation("deletion-finishes", InvariantKind::Promise);
    finding.message = "It is stuck. This matches core#1578, fixed in v1.0.4.".into();
    violate(&mut report.scenarios[0], finding);
    let texts = every_format(&report);
    assert!(texts.iter().all(|text| text.contains(URL) && text.contains("Workaround: Once its")));
    assert!(texts[2].contains(&format!("<a href=\"{URL}\">core#1578</a>")));
    assert!(texts[3].contains(&format!("[core#1578]({URL})")));
}

#[test]
fn an_upgrade_names_both_releases() {
    let mut history = checked("upgrade::a", true);
    let version = Some(Version::new(1, 12, 1));
    let event = Event::Controller(ControllerEvent::Started { replica: "a".into(), version });
    history.records.insert(0, Record { at: time(0.0), event });
    let report = report_of(&[], |run| drop(record(run, &planned("upgrade::a"), &history)));
    for text in every_format(&report) {
        assert!(text.contains("v1.14.0") && text.contains("v1.12.1"), "{text}");
    }
}
