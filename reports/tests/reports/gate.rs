use plumbline_invariants::{
    Finding, InvariantKind, NOTHING_LEAKS, REPLACEMENT_BEFORE_DRAIN, Verdict,
};
use plumbline_reports::{
    Basis, Format, NamedRun, Phase, Report, WorkloadTimings,
    gate::{BlockKind, BlockKind::*, Change, Decision, Gate, Policy, Refusal, Unlike},
    terminal,
};

use crate::{builder::info, runs::*};

pub fn gate<'a>(policy: &'a Policy, baselines: &'a [NamedRun]) -> Gate<'a> {
    let today = jiff::civil::date(2027, 1, 10);
    Gate { policy, baselines, allow_self_test: false, unlike_baselines: Unlike::Refuse, today }
}

fn decide(run: &Report, policy: &str, baselines: &[Report]) -> Decision {
    let policy = plumbline_settings::parse(policy, "policy").unwrap();
    let baselines: Vec<_> = baselines.iter().map(|report| named("old", report.clone())).collect();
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
        let decision = decide(&launches(8, 9.0), "", &[old]);
        assert!(decision.passed && notes(&decision, "share no timed scenario"));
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
        let (policy, mut baselines) = (Policy::default(), [named("old", held())]);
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
