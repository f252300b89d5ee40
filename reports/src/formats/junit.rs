//! JUnit XML, within what the schema `junit-10.xsd` of Jenkins allows. The crate `quick-junit`
//! writes attributes that it does not.

use std::collections::BTreeMap;

use plumbline_invariants::Verdict;
use serde::Serialize;

use super::{tables, terminal, troubles};
use crate::{Report, ScenarioReport, text};

#[derive(Serialize)]
#[serde(rename = "testsuites")]
struct Suites {
    #[serde(rename = "@name")]
    name: &'static str,
    #[serde(rename = "@tests")]
    tests: usize,
    #[serde(rename = "@failures")]
    failures: usize,
    #[serde(rename = "@errors")]
    errors: usize,
    testsuite: Vec<Suite>,
}

#[derive(Serialize)]
struct Suite {
    #[serde(rename = "@name")]
    name: String,
    #[serde(rename = "@tests")]
    tests: usize,
    #[serde(rename = "@failures")]
    failures: usize,
    #[serde(rename = "@errors")]
    errors: usize,
    #[serde(rename = "@skipped")]
    skipped: usize,
    #[serde(rename = "@time")]
    time: Seconds,
    properties: Properties,
    testcase: Vec<TestCase>,
}

#[derive(Serialize)]
struct Properties {
    property: Vec<Property>,
}

#[derive(Serialize)]
struct Property {
    #[serde(rename = "@name")]
    name: String,
    #[serde(rename = "@value")]
    value: String,
}

#[derive(Serialize)]
struct TestCase {
    #[serde(rename = "@name")]
    name: String,
    #[serde(rename = "@classname")]
    suite: String,
    #[serde(rename = "@time")]
    time: Seconds,
    #[serde(rename = "$value", skip_serializing_if = "Option::is_none")]
    result: Option<Outcome>,
    #[serde(rename = "system-out", skip_serializing_if = "String::is_empty")]
    output: String,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Outcome {
    Failure(Problem),
    Error(Problem),
    Skipped {
        #[serde(rename = "$text")]
        reason: String,
    },
}

#[derive(Serialize)]
struct Problem {
    #[serde(rename = "@type")]
    verdict: &'static str,
    #[serde(rename = "@message")]
    message: String,
    #[serde(rename = "$text")]
    details: String,
}

/// Some versions of the schema allow three decimals at most.
struct Seconds(f64);

impl Serialize for Seconds {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&format_args!("{:.3}", self.0))
    }
}

pub(super) fn render(report: &Report) -> String {
    let mut cases = BTreeMap::<_, Vec<_>>::new();
    for case in
        report.scenarios.iter().map(case).chain(report.errors.iter().zip(1..).map(run_error))
    {
        cases.entry(case.suite.clone()).or_default().push(case);
    }
    let testsuite: Vec<_> =
        cases.into_iter().map(|(name, cases)| suite(report, name, cases)).collect();
    let total = |count: fn(&Suite) -> usize| testsuite.iter().map(count).sum();
    let suites = Suites {
        name: "plumbline",
        tests: total(|suite| suite.tests),
        failures: total(|suite| suite.failures),
        errors: total(|suite| suite.errors),
        testsuite,
    };
    let mut xml = String::from("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
    let mut serializer = quick_xml::se::Serializer::new(&mut xml);
    serializer.indent(' ', 2);
    suites.serialize(serializer).expect("every name here is a valid XML name");
    xml + "\n"
}

fn suite(report: &Report, name: String, cases: Vec<TestCase>) -> Suite {
    let outcomes = || cases.iter().filter_map(|case| case.result.as_ref());
    let property = (tables::versions(report).into_iter())
        .map(|(name, value)| Property { name: name.to_lowercase(), value: text::line(&value) });
    Suite {
        name,
        tests: cases.len(),
        failures: outcomes().filter(|each| matches!(each, Outcome::Failure(_))).count(),
        errors: outcomes().filter(|each| matches!(each, Outcome::Error(_))).count(),
        skipped: outcomes().filter(|each| matches!(each, Outcome::Skipped { .. })).count(),
        time: Seconds(cases.iter().map(|case| case.time.0).sum()),
        properties: Properties { property: property.collect() },
        testcase: cases,
    }
}

/// JUnit has no third verdict, and CI shows a skip as green, so inconclusive counts as an error.
fn case(scenario: &ScenarioReport) -> TestCase {
    let cause = || scenario.cause().unwrap_or_default();
    let problem = || Problem {
        verdict: text::verdict(scenario.verdict),
        message: cause(),
        details: terminal::unstyled(&terminal::failure(scenario)),
    };
    let not_shown = scenario.not_shown.iter().map(|it| {
        let (invariant, subjects) = (&it.invariant, tables::subjects(it));
        text::line(&format!("Not shown: {invariant}, for {subjects}: {}", it.reason))
    });
    let troubles = scenario.troubles.iter().map(|it| format!("Trouble: {}", troubles::line(it)));
    TestCase {
        output: troubles.chain(not_shown).collect::<Vec<_>>().join("\n"),
        name: text::line(&scenario.label()),
        suite: text::line(scenario.name.split("::").next().unwrap_or_default()),
        time: Seconds(scenario.seconds().unwrap_or(0.0)),
        result: match scenario.verdict {
            Verdict::Held => None,
            Verdict::Skipped => Some(Outcome::Skipped { reason: cause() }),
            Verdict::Violated => Some(Outcome::Failure(problem())),
            Verdict::Error | Verdict::Inconclusive => Some(Outcome::Error(problem())),
        },
    }
}

fn run_error((message, number): (&String, usize)) -> TestCase {
    let problem = Problem {
        verdict: text::verdict(Verdict::Error),
        message: text::first_line(message),
        details: text::plain(message),
    };
    let (name, suite) = (format!("run::error_{number}"), "run".into());
    TestCase {
        name,
        suite,
        time: Seconds(0.0),
        result: Some(Outcome::Error(problem)),
        output: String::new(),
    }
}
