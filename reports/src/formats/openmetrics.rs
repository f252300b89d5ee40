//! Verdicts and timings in the OpenMetrics text format.

use std::{collections::BTreeMap, fmt::Display};

use crate::{Report, ScenarioReport, text, timings::Samples};

type Labels<'a> = Vec<(&'static str, &'a str)>;

#[derive(Default)]
struct Exposition {
    text: String,
    family: &'static str,
}

pub(super) fn render(report: &Report) -> String {
    let mut out = Exposition::default();
    out.family("run", "info", "What was tested, and the verdict.");
    let setup = &report.setup;
    let run = vec![
        ("verdict", text::verdict(report.verdict)),
        ("autoscaler", setup.autoscaler.as_deref().unwrap_or_default()),
        ("environment", setup.environment.as_deref().unwrap_or_default()),
        ("kubernetes", setup.kubernetes.as_deref().unwrap_or_default()),
        ("plumbline", &report.plumbline),
    ];
    out.sample("_info", &run, 1);
    out.family("scenarios", "gauge", "Scenarios by verdict.");
    for (verdict, count) in report.counts() {
        out.sample("", &vec![("verdict", text::verdict(verdict))], count);
    }
    phases(&mut out, report);
    scenarios(&mut out, &report.scenarios);
    out.text + "# EOF\n"
}

fn phases(out: &mut Exposition, report: &Report) {
    out.family("phase_seconds", "summary", "The time of each lifecycle phase.");
    for ((phase, basis), samples) in Samples::by_phase(report.spans()) {
        let labels =
            vec![("phase", phase.name()), ("owner", phase.owner().name()), ("basis", basis.name())];
        for (quantile, percent) in [("0.5", 50), ("0.9", 90), ("0.99", 99)] {
            let labels = [&labels[..], &[("quantile", quantile)]].concat();
            out.sample("", &labels, samples.percentile(percent));
        }
        out.sample("_sum", &labels, format!("{:.6}", samples.values().iter().sum::<f64>()));
        out.sample("_count", &labels, samples.values().len());
    }
}

fn scenarios(out: &mut Exposition, scenarios: &[ScenarioReport]) {
    out.family("workload_downtime_seconds", "gauge", "Time below the desired replicas.");
    out.each(scenarios, |scenario| {
        let workloads = scenario.timings.workloads.iter();
        workloads
            .filter_map(|each| Some((vec![("workload", &*each.name)], each.downtime_seconds?)))
            .collect()
    });
    out.family("troubles", "gauge", "The records that show each kind of trouble.");
    out.each(scenarios, |scenario| {
        let mut counts = BTreeMap::<_, f64>::new();
        for trouble in &scenario.troubles {
            let lasting = if trouble.lasting { "true" } else { "false" };
            let labels = vec![("kind", trouble.kind.name()), ("lasting", lasting)];
            *counts.entry(labels).or_default() += trouble.count as f64;
        }
        counts.into_iter().collect()
    });
    out.family("aws_calls", "gauge", "The autoscaler's calls to AWS.");
    out.each(scenarios, |scenario| {
        let calls = scenario.timings.aws_calls.iter().flatten();
        calls.map(|(action, count)| (vec![("action", &**action)], *count as f64)).collect()
    });
    out.family("controller_cpu_seconds", "gauge", "The CPU time that the controller used.");
    out.each(scenarios, |scenario| {
        scenario.timings.controller.iter().map(|usage| (vec![], usage.cpu_seconds)).collect()
    });
    out.family(
        "controller_peak_memory_bytes",
        "gauge",
        "The most memory that the controller held.",
    );
    out.each(scenarios, |scenario| {
        let usage = scenario.timings.controller.iter();
        usage.map(|usage| (vec![], usage.peak_memory_bytes as f64)).collect()
    });
}

impl Exposition {
    fn family(&mut self, name: &'static str, kind: &str, help: &str) {
        self.family = name;
        self.text += &format!("# TYPE plumbline_{name} {kind}\n");
        if let Some((_, unit @ ("seconds" | "bytes"))) = name.rsplit_once('_') {
            self.text += &format!("# UNIT plumbline_{name} {unit}\n");
        }
        self.text += &format!("# HELP plumbline_{name} {help}\n");
    }

    fn each(
        &mut self,
        scenarios: &[ScenarioReport],
        samples: fn(&ScenarioReport) -> Vec<(Labels, f64)>,
    ) {
        for scenario in scenarios {
            let repetition = scenario.repetition.to_string();
            let own = [("scenario", &*scenario.name), ("repetition", &*repetition)];
            for (labels, value) in samples(scenario) {
                self.sample("", &[&own[..], &labels].concat(), value);
            }
        }
    }

    fn sample(&mut self, suffix: &str, labels: &Labels, value: impl Display) {
        let label = |(key, value): &(&str, &str)| {
            format!("{key}=\"{}\"", text::line(value).replace('\\', r"\\").replace('"', "\\\""))
        };
        let labels = labels.iter().map(label).collect::<Vec<_>>().join(",");
        self.text += &format!("plumbline_{}{suffix}{{{labels}}} {value}\n", self.family);
    }
}
