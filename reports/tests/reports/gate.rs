use plumbline_history::{Ending, Event, Script};
use plumbline_invariants::{
    Finding, InvariantKind, NOTHING_LEAKS, REPLACEMENT_BEFORE_DRAIN, Verdict,
};
use plumbline_reports::{
    Basis, Format, NamedRun, Phase, Report, WorkloadTimings,
    gate::{BlockKind, BlockKind::*, Change, Decision, Gate, Policy, Refusal, Unlike},
    terminal,
};

use crate::{
    builder::{Builder, info, time},
    runs::*,
};

pub fn gate<'a>(policy: &'a Policy, baselines: &'a [NamedRun]) -> Gate<'a> {
    let today = jiff::civil::date(2027, 1, 10);
    Gate { policy, baselines, allow_self_test: false, unlike_baselines: Unlike::Refuse, today }
}

fn decide(run: &Report, policy: &str, baselines: &[Report]) -> Decision {
    let policy = plumbline_settings::parse(policy, "policy").unwrap();
    let baselines: Vec<_> =
        baselines.iter().map(|it| named("old", earlier(it.clone(), 1))).collect();
    gate(&policy, &baselines).decide(run).unwrap()
}

fn blocks(run: &Report, policy: &str) -> Vec<BlockKind> {
    kinds(&decide(run, policy, &[]))
}

fn kinds(decision: &Decision) -> Vec<BlockKind> {
    assert_eq!(decision.passed, decision.blocks.is_empty());
    decision.blocks.iter().map(|block| block.kind).collect()
}

fn notes(decision: &Decision, words: &str) -> bool {
    decision.notes.iter().any(|note| note.contains(words))
}

fn held() -> Report {
    report_of(&[("a::b", true)], |_| {})
}

fn violated(invariant: &str, kind: InvariantKind) -> Report {
    let mut run = held();
    violate(&mut run.scenarios[0], violation(invariant, kind));
    run
}

/// Each repetition has one node, whose phases take about `seconds`.
fn timed(repetitions: usize, phases: &[Phase], seconds: f64) -> Report {
    let mut run = held();
    run.scenarios = vec![run.scenarios[0].clone(); repetitions];
    for (index, scenario) in run.scenarios.iter_mut().enumerate() {
        let seconds = seconds * (1.0 + index as f64 / 1000.0);
        scenario.timings.nodes = vec![node(phases.iter().map(|phase| (*phase, seconds)))];
    }
    run
}

fn launches(repetitions: usize, seconds: f64) -> Report {
    timed(repetitions, &[Phase::Launch], seconds)
}

#[test]
fn a_green_run_with_no_baseline_passes_and_says_what_was_not_judged() {
    let decision = decide(&held(), "", &[]);
    assert!(decision.passed && notes(&decision, "no baseline"));
}

#[test]
fn promises_and_leaks_always_block_and_outcomes_unless_the_policy_says_warn() {
    let outcome = violated("instance-joins", InvariantKind::Outcome);
    assert_eq!(blocks(&outcome, ""), [Violation]);
    assert_eq!(blocks(&outcome, "outcomes: warn"), []);
    assert_eq!(blocks(&violated("any", InvariantKind::Promise), "outcomes: warn"), [Violation]);
    assert_eq!(
        blocks(&violated(NOTHING_LEAKS.name, InvariantKind::Outcome), "outcomes: warn"),
        [Leak]
    );
}

#[test]
fn a_failure_of_the_run_blocks_whatever_is_waived() {
    let run = report_of(&[("a::b", true)], |run| run.record_error("a stack leaked").unwrap());
    assert_eq!(blocks(&run, "waivers: [{scenario: '*', reason: r, expires: 2030-01-01}]"), [Error]);
}

#[test]
fn a_required_scenario_must_be_there_and_hold() {
    let mut run = report_of(&[("a::held", true), ("b::unsure", true)], |run| {
        run.plan(&skipped("c::skipped")).unwrap();
        run.plan(&planned("d::killed")).unwrap();
        run.record_catalogue(&["a::held", "a::left_out"].map(info)).unwrap();
    });
    run.scenarios[1].verdict = Verdict::Inconclusive;
    let requiring = |what: &str| blocks(&run, &format!("require: {{{what}}}"));
    assert_eq!(requiring(""), [Error, Inconclusive]);
    assert_eq!(requiring("scenarios: [a::held]"), []);
    assert_eq!(requiring("scenarios: ['a::*']"), [Missing]);
    assert_eq!(requiring("scenarios: [c::skipped, a::hled]"), [Skipped, Missing]);
    assert_eq!(requiring("profiles: [core]"), [Error, Inconclusive, Skipped, Missing]);
    assert_eq!(requiring("profiles: [smoke]"), [Missing]);
    assert_eq!(blocks(&held(), "require: {profiles: [core]}"), [Missing], "it has no catalogue");
}

#[test]
fn a_waiver_lifts_only_what_it_names_and_only_until_it_expires() {
    let name = REPLACEMENT_BEFORE_DRAIN.name;
    let mut run = violated(name, InvariantKind::Promise);
    let waiver = |names: &str, expires: &str| {
        format!("waivers: [{{{names}, reason: known, expires: {expires}}}]")
    };
    let fitting = waiver(&format!("invariant: {name}, scenario: 'a::*'"), "2027-01-10");
    assert_eq!((blocks(&run, &fitting), decide(&run, &fitting, &[]).waived.len()), (vec![], 1));
    let expired = decide(&run, &waiver(&format!("invariant: {name}"), "2027-01-09"), &[]);
    assert!(!expired.passed && notes(&expired, "expired on 2027-01-09"));
    for names in
        ["invariant: nothing-leaks", "phase: launch", &format!("invariant: {name}, scenario: c::d")]
    {
        let unfit = decide(&run, &waiver(names, "2030-01-01"), &[]);
        assert!(!unfit.passed && notes(&unfit, "lifted nothing"), "{names}");
    }
    let doubt = Finding {
        verdict: Verdict::Inconclusive,
        ..violation(NOTHING_LEAKS.name, InvariantKind::Promise)
    };
    run.scenarios[0].findings.push(doubt);
    assert_eq!(blocks(&run, &fitting), [Inconclusive], "a waived violation must not hide a doubt");
    run.scenarios[0].cut_short = true;
    assert_eq!(blocks(&run, &fitting), [Error], "a waived violation must not hide a killed run");
}

#[test]
fn a_limit_blocks_when_it_is_exceeded_or_has_nothing_to_measure() {
    let mut run = launches(10, 10.0);
    run.scenarios[0].timings.nodes[0].spans[0].seconds = 99.0;
    assert_eq!(blocks(&run, "limits: [{phase: launch, max: 11s}]"), []);
    assert_eq!(blocks(&run, "limits: [{phase: launch, percentile: 99, max: 11s}]"), [Limit]);
    assert_eq!(blocks(&run, "limits: [{phase: drain, max: 11s}]"), [Limit]);
    assert_eq!(blocks(&run, "limits: [{phase: launch, max: 1h, scenario: c::d}]"), [Limit]);
    run.scenarios[0].timings.nodes[0].spans[0].basis = Basis::Disturbed;
    assert_eq!(blocks(&run, "limits: [{phase: launch, percentile: 99, max: 11s}]"), []);
}

#[test]
fn downtime_over_its_limit_blocks() {
    let mut run = held();
    assert_eq!(blocks(&run, "downtime: [{scenario: a::b, max: 5s}]"), [Limit]);
    let workload = WorkloadTimings {
        name: "web".into(),
        downtime_seconds: Some(4.0),
        outage_seconds: Some(0.0),
    };
    run.scenarios[0].timings.workloads.push(workload);
    assert_eq!(blocks(&run, "downtime: [{scenario: a::b, max: 5s}]"), []);
    assert_eq!(blocks(&run, "downtime: [{scenario: a::b, max: 3s}]"), [Limit]);
}

#[test]
fn a_regression_must_exceed_both_tolerances() {
    let against = |new, old, policy| kinds(&decide(&launches(8, new), policy, &[launches(8, old)]));
    assert_eq!(against(13.0, 10.0, ""), [Regression]);
    assert_eq!(against(11.0, 10.0, ""), []);
    assert_eq!(against(11.0, 10.0, "regression: {tolerance: 5%}"), [Regression]);
    assert_eq!(against(0.05, 0.01, ""), []);
    assert_eq!(against(5.0, 10.0, ""), []);
    assert_eq!(against(13.0, 10.0, "regression: {phases: controller}"), []);
}

#[test]
fn only_the_innermost_slow_phase_is_blamed() {
    let phases = [Phase::PendingToReady, Phase::Launch, Phase::LaunchRequest];
    let decision = decide(&timed(8, &phases, 2.0), "", &[timed(8, &phases, 1.0)]);
    assert_eq!(
        Vec::from_iter(decision.blocks.iter().map(|block| block.phase)),
        [Some(Phase::LaunchRequest)]
    );
}

#[test]
fn many_nodes_of_one_execution_are_too_few_samples_and_so_are_copies_of_a_baseline() {
    let [new, old] = [20.0, 10.0].map(|seconds| {
        let mut run = held();
        run.scenarios[0].timings.nodes = vec![node([(Phase::Launch, seconds)]); 100];
        run
    });
    let decision = decide(&new, "", &vec![old.clone(); 300]);
    assert!(decision.passed && notes(&decision, "too few samples"));
    assert_eq!(decision.phases[0].change, Change::TooFewSamples);
    assert_eq!(
        kinds(&decide(&new, "regression: {too_few_samples: block}", &[old])),
        [TooFewSamples]
    );
}

#[test]
fn spans_are_compared_only_within_a_basis_a_scenario_and_green_baselines() {
    let edits: [fn(&mut plumbline_reports::ScenarioReport); 3] = [
        |scenario| scenario.timings.nodes[0].spans[0].basis = Basis::Simulated,
        |scenario| scenario.name = "c::d".into(),
        |scenario| scenario.verdict = Verdict::Violated,
    ];
    for edit in edits {
        let mut old = launches(8, 1.0);
        old.scenarios.iter_mut().for_each(edit);
        let against = |policy| decide(&launches(8, 9.0), policy, std::slice::from_ref(&old));
        let decision = against("dropped_scenarios: warn");
        assert!(decision.passed && notes(&decision, "share no timed scenario"));
        let strict = against("{dropped_scenarios: warn, regression: {too_few_samples: block}}");
        assert_eq!(kinds(&strict), [TooFewSamples]);
    }
}

#[test]
fn a_self_test_and_a_run_in_which_nothing_ran_are_refused() {
    let (policy, mut run) = (Policy::default(), held());
    run.setup.self_test = true;
    assert_eq!(gate(&policy, &[]).decide(&run), Err(Refusal::SelfTest));
    assert!(Gate { allow_self_test: true, ..gate(&policy, &[]) }.decide(&run).unwrap().passed);
    let skips = report_of(&[], |run| _ = run.plan(&skipped("a::b")).unwrap());
    assert!(matches!(gate(&policy, &[]).decide(&skips), Err(Refusal::NothingRan(_))));
}

#[test]
fn an_unlike_baseline_is_refused_unless_told_otherwise() {
    type Edit = fn(&mut plumbline_reports::Setup);
    let edits: [(Edit, bool); 7] = [
        (|setup| setup.environment = Some("eks".into()), true),
        (|setup| setup.simulated = false, true),
        (|setup| setup.self_test = true, true),
        (|setup| setup.kubernetes = Some("v1.33.3".into()), true),
        (|setup| setup.host.as_mut().unwrap().cpus += 1, true),
        (|setup| setup.kubernetes = Some("1.34.9-eks-1".into()), false),
        (|setup| setup.autoscaler = Some("Karpenter v1.12.1".into()), false),
    ];
    for (edit, is_unlike) in edits {
        let (policy, mut baselines) = (Policy::default(), [named("old", earlier(held(), 1))]);
        edit(&mut baselines[0].report.setup);
        let used = |unlike_baselines| {
            let decision = Gate { unlike_baselines, ..gate(&policy, &baselines) }.decide(&held());
            decision.ok().map(|decision| decision.baselines.len())
        };
        let expected = if is_unlike { [None, Some(0), Some(1)] } else { [Some(1); 3] };
        assert_eq!([Unlike::Refuse, Unlike::Skip, Unlike::Allow].map(used), expected);
    }
}

#[test]
fn a_decision_gives_each_reason_on_one_line() {
    let mut run = launches(8, 13.0);
    let mut finding = violation(REPLACEMENT_BEFORE_DRAIN.name, InvariantKind::Promise);
    finding.message = "it went\nwrong <b>".into();
    violate(&mut run.scenarios[0], finding);
    let policy = "
require: {scenarios: [a::b, a::bb]}
limits: [{phase: launch, max: 12s}, {phase: drain, max: 1s}]
waivers: [{phase: drain, reason: nothing drains yet, expires: 2027-02-01}]";
    let decision = decide(&run, policy, &[launches(8, 10.0)]);
    let rendered = [Format::Text, Format::Markdown].map(|format| decision.render(format));
    insta::assert_snapshot!(terminal::unstyled(&rendered.join("\n")));
}

#[test]
fn a_phase_that_only_the_baselines_have_is_undecided() {
    let decision = decide(&launches(8, 1.0), "", &[timed(8, &[Phase::Launch, Phase::Drain], 1.0)]);
    assert!(notes(&decision, "too few samples to decide on drain;"));
}

#[test]
fn a_violation_blocks_whether_the_verdict_or_a_finding_alone_shows_it() {
    let [mut by_verdict, mut by_finding] =
        [(); 2].map(|()| violated("any", InvariantKind::Promise));
    by_verdict.scenarios[0].findings.clear();
    by_finding.scenarios[0].verdict = Verdict::Held;
    assert_eq!([blocks(&by_verdict, ""), blocks(&by_finding, "")], [[Violation], [Violation]]);
}

fn last_line(decision: &Decision) -> String {
    terminal::unstyled(&decision.render(Format::Text)).lines().last().unwrap().into()
}

/// Scenarios that run once each, and whose `pending_to_claim` takes these times.
fn claims(seconds: &[f64]) -> Report {
    let mut run = held();
    run.scenarios = vec![run.scenarios[0].clone(); seconds.len()];
    for (index, scenario) in run.scenarios.iter_mut().enumerate() {
        scenario.name = format!("a::{index}");
        scenario.timings.nodes = vec![node([(Phase::PendingToClaim, seconds[index])])];
    }
    run
}

/// In each of `names`, the instance is launched and has not joined an hour later.
fn never_joining(names: &[&str]) -> impl FnOnce(&plumbline_reports::RunFolder) {
    move |run| {
        for name in names {
            let mut builder = Builder::new(name);
            builder.provision(1.0, "a");
            let mut history = builder.end(3600.0);
            history.records.retain(|record| record.at <= time(2.0) || record.at == time(3600.0));
            let waiting_for = "a Ready pod".into();
            let ending = Ending::GaveUp { waiting_for };
            history.records.last_mut().unwrap().event = Event::Script(Script::End(ending));
            history.header.limits.reaction = jiff::SignedDuration::from_hours(2);
            record(run, &planned(name), &history);
        }
    }
}

#[test]
fn lifting_a_finding_does_not_lift_that_its_scenario_gave_up() {
    let run = report_of(&[], never_joining(&["a::one", "a::two"]));
    assert_eq!(blocks(&run, ""), [Violation, Violation, Inconclusive, Inconclusive]);
    for policy in
        ["outcomes: warn", "waivers: [{invariant: instance-joins, reason: r, expires: 2030-01-01}]"]
    {
        let decision = decide(&run, policy, &[]);
        assert_eq!(kinds(&decision), [Inconclusive, Inconclusive], "{policy}");
        assert!(decision.blocks[0].reason.ends_with("gave up waiting for a Ready pod"));
    }
}

#[test]
fn lifting_a_finding_does_not_lift_that_its_scenario_missed_its_point() {
    let run = report_of(&[], |run| {
        let mut history = checked("a::b", false);
        let invariant = "instance-joins".into();
        history.records[0].event = Event::Script(Script::ExpectExercised { invariant });
        record(run, &planned("a::b"), &history);
    });
    let kinds = blocks(&run, "");
    assert_eq!((run.verdict, kinds), (Verdict::Violated, vec![Violation, Inconclusive]));
}

#[test]
fn a_waiver_of_whole_scenarios_passes_a_release_only_if_a_required_one_ran_to_its_end() {
    let waiver = "waivers: [{scenario: 'a::*', reason: r, expires: 2030-01-01}]";
    let run = report_of(&[("b::held", true)], never_joining(&["a::one"]));
    assert!(last_line(&decide(&run, waiver, &[])).contains("; 2 blocks waived"));
    assert_eq!(blocks(&run, waiver), []);
    assert_eq!(
        blocks(&run, &format!("{waiver}\nrequire: {{scenarios: [a::one]}}")),
        [Inconclusive]
    );
}

#[test]
fn a_run_among_its_own_baselines_is_left_out_and_so_are_its_parts() {
    let (policy, run) = (Policy::default(), launches(8, 13.1));
    let old = earlier(launches(8, 10.0), 1);
    let mut merged = run.clone();
    merged.scenarios.extend(old.scenarios.clone());
    for (baselines, note) in [
        (vec![named("old", old), named("new", run.clone())], "left out the baseline new"),
        (vec![named("both", merged)], "left out a part of the baseline both"),
    ] {
        let decision = gate(&policy, &baselines).decide(&run).unwrap();
        assert_eq!((kinds(&decision), decision.baselines.len()), (vec![Regression], 1));
        assert!(notes(&decision, note) && decision.phases[0].baseline_samples == 8);
    }
}

#[test]
fn a_large_slowdown_in_every_one_of_a_few_samples_blocks() {
    let against = |new: &[f64], old: &[f64]| decide(&claims(new), "", &[claims(old)]);
    assert_eq!(kinds(&against(&[5.08; 4], &[1.0; 4])), [Regression]);
    assert_eq!(kinds(&against(&[5.08; 6], &[1.0, 1.0, 1.0, 1.0, 1.0, 4.0])), [Regression]);
    assert_eq!(kinds(&against(&[5.08, 5.08, 5.08, 5.08, 5.08, 0.9], &[1.0; 6])), []);
    assert_eq!(kinds(&against(&[1.9; 7], &[1.0; 7])), []);
    assert_eq!(kinds(&against(&[0.05; 7], &[0.01; 7])), []);
    let one = against(&[5.08], &[1.0]);
    assert!(one.passed && notes(&one, "pending_to_claim may be 408% slower"));
}

#[test]
fn the_last_line_says_how_much_was_judged() {
    let line = |run: &Report, baselines: &[Report]| last_line(&decide(run, "", baselines));
    let one_of_three = report_of(&[("a::b", true)], |run| {
        run.plan(&skipped("a::c")).unwrap();
        run.record_catalogue(&["a::b", "a::c", "a::d"].map(info)).unwrap();
    });
    assert!(line(&one_of_three, &[]).ends_with("1 of 3 scenarios ran; timings were not compared"));
    assert!(notes(&decide(&one_of_three, "", &[]), "not chosen for this run: a::d"));
    assert!(line(&claims(&[1.0]), &[claims(&[1.0])]).ends_with("1 phase could not be judged"));
    assert!(line(&launches(8, 1.0), &[launches(8, 1.0)]).ends_with("1 baseline; 1 scenario ran"));
}

#[test]
fn a_policy_that_blocks_on_too_few_samples_blocks_on_none() {
    let text = "regression: {too_few_samples: block}";
    assert_eq!(blocks(&launches(8, 1.0), text), [TooFewSamples]);
    let policy = plumbline_settings::parse(text, "policy").unwrap();
    let itself = [named("itself", launches(8, 1.0))];
    assert_eq!(kinds(&gate(&policy, &itself).decide(&itself[0].report).unwrap()), [TooFewSamples]);
}

#[test]
fn a_scenario_that_ran_in_a_baseline_must_run_again() {
    let old = [report_of(&[("a::b", true), ("c::lost", true), ("c::skipped", true)], |run| {
        run.plan(&skipped("d::never")).unwrap();
    })];
    let run = report_of(&[("a::b", true)], |run| _ = run.plan(&skipped("c::skipped")).unwrap());
    let with = |policy| decide(&run, policy, &old);
    assert_eq!(kinds(&with("")), [Skipped, Missing]);
    assert_eq!(kinds(&with("require: {scenarios: [a::b]}")), [Skipped, Missing]);
    assert!(with("waivers: [{scenario: 'c::*', reason: renamed, expires: 2030-01-01}]").passed);
    let warned = with("dropped_scenarios: warn");
    assert!(warned.passed && notes(&warned, "not in this run: c::lost, c::skipped"));
}

#[test]
fn a_row_shows_the_change_between_its_own_medians() {
    let (new, old) = (claims(&[1.0, 5.18, 9.09]), claims(&[1.0, 4.33, 9.0]));
    let text = terminal::unstyled(&decide(&new, "", &[old]).render(Format::Text));
    let row = Vec::from_iter(text.lines().nth(2).unwrap().split_whitespace()).join(" ");
    assert!(row.ends_with("(+1% pair by pair) 4.33 s (3) 5.18 s (3) +20%"), "{row}");
}

#[test]
fn what_a_required_scenario_did_not_show_is_noted() {
    let mut run = report_of(&[("a::b", true), ("c::d", true)], |_| {});
    let not_shown = r#"[{"invariant": "x", "subjects": [], "reason": "No log.", "evidence": []}]"#;
    run.scenarios.iter_mut().for_each(|it| it.not_shown = serde_json::from_str(not_shown).unwrap());
    let decision = decide(&run, "require: {scenarios: [a::b]}", &[]);
    assert!(decision.passed && notes(&decision, "x was not shown in a::b: No log."));
}
