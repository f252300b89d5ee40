//! How findings roll up, and what must be true of every history.

use std::collections::BTreeSet;

use jiff::Timestamp;
use plumbline_history::*;
use plumbline_invariants::*;
use proptest::{prelude::*, test_runner::RngSeed};

use crate::{builder::*, examples};

fn verdict(builder: Builder) -> (Verdict, String) {
    let judgement = judge(&builder.history());
    (judgement.verdict, judgement.reason.unwrap_or_default())
}

fn ending(builder: Builder, ending: Ending) -> (Verdict, String) {
    verdict(builder.at(100).script(Script::End(ending)))
}

fn expecting_failure(builder: Builder, invariant: Invariant, subjects: &[&str]) -> Builder {
    let subjects = subjects.iter().map(|it| it.to_string()).collect();
    builder.at(0).script(Script::ExpectFailure { invariant: invariant.name.into(), subjects })
}

#[test]
fn nodes_that_share_a_name_keep_their_own_pods() {
    let join_and_leave = |builder: Builder, claim, pod| {
        let builder = builder.join(claim).run(pod, claim).after(1).delete(claim).begin_drain(claim);
        builder.evict(pod).after(2).exit(pod).after(1).tear_down(claim)
    };
    let builder = join_and_leave(join_and_leave(live(), "a", "p").at(60), "b", "q").end(120);
    let mut file = Vec::new();
    builder.history().write(&mut file).unwrap();
    let renamed = String::from_utf8(file).unwrap().replace(&node_of("b"), &node_of("a"));
    let findings = judge(&History::read(renamed.as_bytes(), "reused".as_ref()).unwrap()).findings;
    let own = findings.iter().filter(|it| it.invariant == EVICTS_ONLY_FROM_TAINTED_NODE.name);
    let [finding] = Vec::from_iter(own)[..] else { panic!("{findings:#?}") };
    assert_eq!(finding.verdict, Verdict::Held);
    let (node, first, second) = (node_of("a"), instance_of("a").0, instance_of("b").0);
    assert_eq!(finding.subjects, ["a", &node, &first, "b", &second]);
}

#[test]
fn a_whole_replacement_holds() {
    let builder = replacing().join("b").at(46).delete("a").begin_drain("a").finish("a");
    assert_eq!(verdict(builder.at(60).script(Script::Settled).end(60)), (Verdict::Held, "".into()));
}

#[test]
fn a_scenario_that_did_not_complete_is_at_best_inconclusive() {
    let gave_up = Ending::GaveUp { waiting_for: "a node".into() };
    assert_eq!(
        ending(one_node(), gave_up.clone()),
        (Verdict::Inconclusive, "gave up waiting for a node".into())
    );
    assert_eq!(ending(one_node(), Ending::Interrupted).0, Verdict::Inconclusive);
    assert_eq!(verdict(one_node()).0, Verdict::Inconclusive);
    assert_eq!(ending(draining(), gave_up).0, Verdict::Violated);
}

#[test]
fn what_a_violation_cut_short_is_not_reported() {
    let verdicts = |builder: Builder| {
        let findings = judge(&builder.at(100).launch("b").history()).findings;
        BTreeSet::from_iter(findings.iter().map(|finding| finding.verdict))
    };
    assert_eq!(verdicts(one_node()), [Verdict::Held, Verdict::Inconclusive].into());
    assert_eq!(verdicts(draining()), [Verdict::Held, Verdict::Violated].into());
}

#[test]
fn a_fault_of_the_harness_is_an_error() {
    let broken = Ending::Error { message: "etcd died".into() };
    assert_eq!(ending(one_node(), broken), (Verdict::Error, "etcd died".into()));
    let unknown = one_node().call("Frobnicate", "a", |call| {
        call.outcome = CallOutcome::Unimplemented { what: "the action".into() }
    });
    assert_eq!(
        verdict(unknown.end(10)),
        (Verdict::Error, "the fake cloud cannot answer Frobnicate: the action".into())
    );
}

#[test]
fn an_expected_failure_holds_only_if_it_happens() {
    let blocked = || live().launch("a").end(100);
    let judgement = judge(&expecting_failure(blocked(), INSTANCE_JOINS, &["a"]).history());
    assert_eq!(judgement.verdict, Verdict::Held);
    assert!(judgement.findings.iter().any(|it| it.expected && it.verdict == Verdict::Violated));

    let joined = expecting_failure(one_node().end(100), INSTANCE_JOINS, &[]);
    assert_eq!(
        verdict(joined),
        (Verdict::Inconclusive, "instance-joins was meant to fail, and did not".into())
    );
    assert_eq!(verdict(expecting_failure(blocked(), INSTANCE_JOINS, &["b"])).0, Verdict::Violated);
}

#[test]
fn a_scenario_says_what_its_environment_cannot_show() {
    let invariant = FORCED_DELETE_KEEPS_GRACE.name.into();
    let builder = one_node().script(Script::ExpectExercised { invariant }).end(10);
    assert_eq!(verdict(builder.clone()).0, Verdict::Inconclusive);
    let judgement = judge(&builder.without(Source::ApiWrites).history());
    assert_eq!(judgement.verdict, Verdict::Held);
    let not_shown = judgement.not_shown.last().unwrap();
    assert_eq!(not_shown.invariant, FORCED_DELETE_KEEPS_GRACE.name);
    assert!(not_shown.reason.ends_with("writes to the API server."));
}

#[test]
fn a_watch_that_is_down_at_the_end_leaves_no_verdict() {
    let (verdict, reason) = verdict(one_node().at(59).gap(Source::Nodes, 30).end(60));
    assert_eq!(verdict, Verdict::Inconclusive);
    assert_eq!(reason, "the watch of Nodes was lost as the scenario ended");
}

#[test]
fn no_scenario_can_excuse_a_promise() {
    let builder = |builder: Builder| expecting_failure(builder.end(100), DELETION_FINISHES, &[]);
    assert_eq!(verdict(builder(draining())).0, Verdict::Violated);
    assert_eq!(verdict(builder(one_node())).0, Verdict::Error);
}

#[test]
fn a_gap_of_centuries_is_crossed_in_one_step() {
    const CENTURIES: i64 = 30_000_000_000;
    let builder = draining().at(CENTURIES).gap(Source::Claims, 41).end(CENTURIES + 10);
    assert_eq!(verdict(builder).0, Verdict::Inconclusive);
}

#[test]
fn an_empty_history_is_inconclusive() {
    assert_eq!(judge(&History::default()).verdict, Verdict::Inconclusive);
}

#[test]
fn every_invariant_of_karpenter_links_to_lines_at_a_tag() {
    for invariant in all().iter().filter(|it| **it != SCENARIO_CHECKS) {
        let link = invariant.link().unwrap_or_default();
        let is_pinned = link.contains("/blob/v1.") && link.contains("#L");
        assert!(link.starts_with("https://github.com/") && is_pinned, "{}", invariant.name);
    }
    assert_eq!(SCENARIO_CHECKS.link(), None);
}

#[test]
fn a_description_is_one_short_line() {
    let event = Event::Script(Script::Step("a\n\u{1b}[31m".repeat(100)));
    let line = describe(&Record { at: time(0), event });
    assert!(line.chars().count() <= 241 && !line.contains(char::is_control), "{line}");
}

pub fn broken_promises(history: &History) -> BTreeSet<String> {
    let findings = judge(history).findings.into_iter();
    let broken =
        findings.filter(|it| it.kind == InvariantKind::Promise && it.verdict == Verdict::Violated);
    broken.map(|finding| finding.invariant).collect()
}

/// Each of these prefixes is judged at the last moment before its next record.
pub fn assert_no_prefix_adds_a_violation(
    title: &str,
    history: &History,
    lengths: impl Iterator<Item = usize>,
) {
    let at_the_end = broken_promises(history);
    for length in lengths {
        let mut records = history.records[..length].to_vec();
        records.push(Record {
            at: history.records[length].at,
            event: Event::Script(Script::Step("now".into())),
        });
        let early = broken_promises(&History { header: history.header.clone(), records });
        assert!(early.is_subset(&at_the_end), "{title}: {early:?} after {length} records");
    }
}

#[test]
fn no_prefix_shows_a_violation_that_later_records_excuse() {
    let has_gap = |it: &History| {
        it.records.iter().any(|it| matches!(it.event, Event::Gap { .. } | Event::Stall(_)))
    };
    for (title, history) in
        examples::histories().filter(|(_, it)| it.header.scenario.is_some() && !has_gap(it))
    {
        assert_no_prefix_adds_a_violation(&title, &history, 0..history.records.len());
    }
}

#[test]
fn no_history_makes_the_judge_panic() {
    let histories: Vec<_> = examples::histories().map(|(_, history)| history).collect();
    let records: Vec<_> = histories.iter().flat_map(|it| it.records.clone()).collect();
    let extremes = prop_oneof![Just(Timestamp::MIN), Just(Timestamp::MAX)];
    let times = prop_oneof![4 => (0..900i64).prop_map(time), 1 => extremes];
    let config = ProptestConfig {
        cases: 1000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    };
    proptest!(config, |(
        base in 0..histories.len(),
        strays in prop::collection::vec((0..records.len(), times), 0..30),
        sorted: bool,
    )| {
        let mut history = histories[base].clone();
        let stray = |&(index, at): &(usize, _)| Record { at, ..records[index].clone() };
        history.records.extend(strays.iter().map(stray));
        if sorted {
            history.records.sort_by_key(|record| record.at);
        }
        prop_assert_ne!(judge(&history).verdict, Verdict::Skipped);
    });
}
