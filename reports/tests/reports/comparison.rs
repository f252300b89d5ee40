use plumbline_reports::{Comparison, Format, Planned, Report, terminal};
use serde_json::Value;

use crate::{builder, runs::*};

#[test]
fn a_comparison_shows_changes_and_flakes() {
    let monday =
        report_of(&[("a::steady", true), ("b::flaky", true), ("c::dropped", true)], |_| {});
    let tuesday = report_of(&[("a::steady", true), ("b::flaky", false)], |run| {
        record(run, &Planned { repetition: 2, ..planned("b::flaky") }, &checked("b::flaky", true));
    });
    assert!(terminal::summary(&tuesday).contains("Flaky scenarios"));
    let comparison = Comparison::of(&[named("monday", monday), named("tuesday", tuesday)]);
    insta::assert_snapshot!(terminal::unstyled(&comparison.render(Format::Text)));
}

#[test]
fn a_verdict_that_changes_with_the_version_is_not_a_flake() {
    let mut older = report_of(&[("a::b", false)], |_| {});
    older.setup.autoscaler = Some("Karpenter v1.0.3".into());
    let runs = [named("older", older), named("newer", report_of(&[("a::b", true)], |_| {}))];
    assert!(Comparison::of(&runs).render(Format::Markdown).contains("No scenario was flaky."));
}

#[test]
fn a_trend_is_given_only_between_like_runs() {
    let run = |deleted, environment: &str| {
        let mut builder = builder::replacement("s", "old", deleted);
        builder.header.environment.as_mut().unwrap().name = environment.into();
        named("run", Report::of_history("s", &builder.end(60.0)))
    };
    let handover = |environment| {
        let json =
            Comparison::of(&[run(28.0, "local"), run(28.5, environment)]).render(Format::Json);
        let json: Value = serde_json::from_str(&json).unwrap();
        let trend =
            json["trends"].as_array().unwrap().iter().find(|trend| trend["phase"] == "handover");
        trend.unwrap()["change_percent"].as_f64()
    };
    assert_eq!([handover("local"), handover("kind")], [Some(100.0), None]);
}
