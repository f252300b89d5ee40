//! A watch of a real cluster, which began before it, has other nodes and users, and can be long.

use std::collections::BTreeMap;

use plumbline_history::{parts::Part, *};
use plumbline_invariants::*;

use crate::builder::*;

/// What a watch that began with this record would have recorded.
pub fn watched_from(history: &History, first: usize) -> History {
    let mut header = Header { watch: true, limits: Limits::default(), ..history.header.clone() };
    let unseen = [Source::ApiWrites, Source::CloudCalls, Source::Instances, Source::Queue];
    header.coverage.retain(|source| !unseen.contains(source));
    let mut states = BTreeMap::new();
    for Record { event, .. } in &history.records[..first] {
        match event.object() {
            Some((kind, meta, false)) => _ = states.insert((kind, &meta.name), event.clone()),
            Some((kind, meta, true)) => _ = states.remove(&(kind, &meta.name)),
            None => {}
        }
    }
    let listed = states.into_values().map(|event| Record { at: history.records[first].at, event });
    let later = history.records[first..].iter().filter(|Record { event, .. }| {
        use Event::*;
        event.object().is_some()
            || matches!(event, KubeEvent(_) | Log(_) | Controller(_) | Gap { .. } | Stall(_))
            || matches!(event, Script(plumbline_history::Script::End(_)))
    });
    History { header, records: listed.chain(later.cloned()).collect() }
}

fn watched(builder: Builder, second: i64) -> History {
    let history = builder.at(second).script(Script::Step(String::new())).history();
    watched_from(&history, history.records.iter().position(|it| it.at >= time(second)).unwrap())
}

fn failures(history: &History) -> Vec<(String, Verdict)> {
    let findings = judge(history).findings.into_iter().filter(|it| it.verdict != Verdict::Held);
    findings.map(|it| (it.invariant, it.verdict)).collect()
}

fn violated(invariant: Invariant) -> (String, Verdict) {
    (invariant.name.into(), Verdict::Violated)
}

#[test]
fn a_quiet_cluster_holds_and_no_figure_is_made_up() {
    let judgement = judge(&watched(one_node().end(9_060), 9_000));
    assert_eq!(judgement.verdict, Verdict::Held);
    assert!(judgement.findings.iter().any(|it| it.message == "a has joined."), "{judgement:#?}");
}

#[test]
fn what_was_stuck_before_the_watch_is_timed_from_its_own_start() {
    let unjoined = watched(live().launch("a").end(1_010), 1_000);
    assert_eq!(failures(&unjoined), [violated(INSTANCE_JOINS)]);
    let uninitialized = watched(live().launch("a").register("a").end(1_010), 1_000);
    assert_eq!(failures(&uninitialized), [violated(NODE_INITIALIZES)]);
    let blocked = || draining().at(0).pod_budget(0);
    assert_eq!(failures(&watched(blocked().end(2_010), 2_000)), [violated(DELETION_COMPLETES)]);

    let in_time = judge(&watched(blocked().end(1_010), 1_000));
    assert_eq!(in_time.verdict, Verdict::Held);
    assert!(in_time.not_shown.iter().any(|it| it.invariant == DELETION_COMPLETES.name));
}

#[test]
fn a_node_that_karpenter_does_not_own_is_not_judged() {
    let stuck = |is_karpenters: bool| {
        let builder = one_node().at(100).node("other", move |node, now| {
            node.meta.labels.retain(|_, _| is_karpenters);
            node.meta.deleting = Some(now);
        });
        failures(&watched(builder.end(4_000), 50))
    };
    assert_eq!(stuck(false), []);
    assert_eq!(stuck(true), [violated(DELETION_COMPLETES)]);
}

#[test]
fn a_wait_that_may_not_be_read_is_no_fault_of_the_controller() {
    let mut history = watched(draining().at(0).pod_budget(0).end(1_000), 50);
    history.records.retain(|it| !matches!(it.event, Event::PodBudget(_)));
    assert_eq!(failures(&history), [(DELETION_FINISHES.name.into(), Verdict::Inconclusive)]);
    history.header.coverage.remove(&Source::PodBudgets);
    assert_eq!(failures(&history), []);
}

#[test]
fn a_delete_that_may_be_by_hand_is_no_proof_against_a_command() {
    let deleted_at = |second| {
        let builder = replacing().at(second).delete("a").begin_drain("a").finish("a");
        let findings = failures(&watched(builder.end(70), 10)).into_iter();
        findings.filter(|it| it.0 == REPLACEMENT_BEFORE_DRAIN.name).map(|it| it.1).max()
    };
    assert_eq!(deleted_at(41), Some(Verdict::Violated));
    assert_eq!(deleted_at(55), Some(Verdict::Inconclusive));
}

#[test]
fn a_standby_that_stops_fails_no_command() {
    let replica = || "standby".to_owned();
    let started = ControllerEvent::Started { replica: replica(), version: None };
    let builder = replacing().at(0).event(Event::Controller(started));
    let builder =
        builder.at(42).event(Event::Controller(ControllerEvent::Stopped { replica: replica() }));
    let builder = builder.at(45).join("b").at(60).delete("a").begin_drain("a").finish("a");
    assert_eq!(failures(&watched(builder.end(70), 0)), []);
}

/// Eight hours with a record each minute, in which `a` takes this long to be deleted.
fn long_watch(deleted: i64, takes: i64) -> History {
    let builder =
        one_node().pod_budget(0).at(deleted).node("a", |it, now| it.meta.deleting = Some(now));
    let builder = builder.delete("a").taint("a").at(deleted + takes).finish("a");
    let beat = |builder: Builder, minute: i64| builder.at(minute * 60).log(LogLine::default());
    watched((1..480).fold(builder, beat).end(480 * 60), 0)
}

#[test]
fn a_deadline_is_judged_once_wherever_a_long_watch_is_cut() {
    for deleted in (600..9_000).step_by(290) {
        assert_eq!(failures(&long_watch(deleted, 29 * 60)), [], "at {deleted}");
        for takes in [31 * 60, 200 * 60] {
            let history = long_watch(deleted, takes);
            assert_eq!(failures(&history), [violated(DELETION_COMPLETES)], "at {deleted}");
            let findings = judge(&history).findings;
            let began = &findings.iter().find(|it| it.verdict > Verdict::Held).unwrap().evidence[0];
            assert_eq!(began.what, describe(&history.records[began.record]));
            assert_eq!(history.records[began.record].at, time(deleted));
        }
    }
}

#[test]
fn a_part_does_not_grow_with_the_watch() {
    let history = long_watch(600, 60);
    let mut part = Part::first(history.header);
    let full = history.records.into_iter().filter_map(|record| part.push(record));
    let sizes: Vec<_> = full.map(|part| part.history.records.len()).collect();
    assert!(sizes.len() > 8 && sizes[1..].iter().all(|size| *size == sizes[1]), "{sizes:?}");
}

#[test]
fn a_long_gap_in_an_early_part_keeps_the_watch_from_holding() {
    let mut history = long_watch(600, 60);
    assert_eq!(judge(&history).verdict, Verdict::Held);
    let beat = history.records.iter_mut().find(|it| it.at == time(1_800)).unwrap();
    beat.event = Event::Gap { source: Source::Pods, since: time(1_200) };
    let Judgement { verdict, reason, .. } = judge(&history);
    assert_eq!(verdict, Verdict::Inconclusive);
    assert!(reason.unwrap().starts_with("Pods went unrecorded for 10m"));
}
