use plumbline_history::History;
use plumbline_reports::{Format, Report, terminal};
use serde_json::Value;

use crate::{builder, runs::*};

/// Markup of every format, a terminal's escape, and characters that XML refuses.
pub const AWKWARD: &str = "<script>\"&`|```*x*\\\u{1b}[31m\u{0}\u{ffff}]]>";

fn without_rule(text: &str) -> String {
    let lines = text.lines().filter(|line| !line.trim_start().starts_with("The rule:"));
    lines.collect::<Vec<_>>().join("\n")
}

#[test]
fn the_terminal_summary() {
    let summary = terminal::unstyled(&terminal::summary(&mixed("old")));
    assert!(summary.contains("The rule: "));
    insta::assert_snapshot!(without_rule(&summary));
}

#[test]
fn the_timelines_of_each_node() {
    let history = builder::replacement("s", "old", 28.0).end(60.0);
    insta::assert_snapshot!(terminal::unstyled(&terminal::timelines(&history)));
}

#[test]
fn the_markdown_summary() {
    insta::assert_snapshot!(without_rule(&written(&mixed("old"), "report.md")));
}

#[test]
fn the_junit_file() {
    insta::assert_snapshot!(without_rule(&written(&mixed("old"), "junit.xml")));
}

#[test]
fn the_metrics_files() {
    let mut report = mixed("old");
    report.phases.truncate(1);
    report
        .scenarios
        .iter_mut()
        .flat_map(|each| &mut each.timings.nodes)
        .for_each(|node| node.spans.truncate(1));
    insta::assert_snapshot!(written(&report, "perfdata.json") + &written(&report, "metrics.txt"));
}

#[test]
fn report_json_has_the_fields_that_scripts_rely_on_and_reads_back() {
    let report = mixed("old");
    let text = written(&report, "report.json");
    let json: Value = serde_json::from_str(&text).unwrap();
    assert_eq!((&json["version"], &json["verdict"]), (&1.into(), &"violated".into()));
    let scenario = &json["scenarios"][3];
    assert_eq!(
        (&scenario["name"], &scenario["verdict"]),
        (&"replacement::drift".into(), &"violated".into())
    );
    assert_eq!(scenario["findings"][0]["subjects"][0], "old");
    assert_eq!(serde_json::from_str::<Report>(&text).unwrap().render(Format::Json), text);
}

#[test]
fn the_published_schema_is_current() {
    let published = include_str!("../../schema/report.schema.json");
    assert!(
        published == Report::schema(),
        "run `plumbline report --schema > reports/schema/report.schema.json`"
    );
}

#[test]
fn awkward_names_stay_text_in_every_format() {
    let mut report = mixed(AWKWARD);
    report.scenarios[3].name = AWKWARD.into();
    report.setup.environment = Some(AWKWARD.into());
    let summary = terminal::summary(&report);
    assert_eq!(
        terminal::unstyled(&summary).matches(r"\u{1b}[31m\u{0}").count(),
        summary.matches("<script>").count()
    );

    let xml = written(&report, "junit.xml");
    let xml = roxmltree::Document::parse(&xml).unwrap();
    let failure = xml.descendants().find(|node| node.has_tag_name("failure")).unwrap();
    assert!(failure.attribute("message").unwrap().contains("<script>\"&`|"));

    let page = written(&report, "report.html");
    assert!(
        !page.contains("<script")
            && !page.contains('\u{1b}')
            && page.contains("&lt;script&gt;&quot;&amp;")
    );

    let markdown = written(&report, "report.md");
    let outside_fences: String = markdown.split("````").step_by(2).collect();
    assert!(
        outside_fences.contains(r#"\<script\>"\&\`\|\`\`\`\*x\*\\"#)
            && !outside_fences.contains("<script>")
    );

    assert!(
        written(&report, "metrics.txt").contains(r#"environment="<script>\"&`|```*x*\\\\u{1b}"#)
    );
}

#[test]
fn an_empty_history_renders_in_every_format_with_no_made_up_zero() {
    let report = Report::of_history("empty", &History::default());
    assert!(report.phases.is_empty());
    for file in ["report.html", "report.md", "perfdata.json", "metrics.txt"] {
        let text = written(&report, file);
        assert!(
            !text.contains("0 ms") && !text.contains("NaN") && !text.contains("quantile"),
            "{file}"
        );
    }
}
