//! Every scenario, with its whole timeline and its figures.

use maud::{Markup, html};
use plumbline_invariants::Verdict;

use super::{
    chart::{self, Chart, Marker},
    failures, parts,
};
use crate::{
    Basis, NodeTimings, Report, ScenarioReport, Timings, formats::tables, table::Table, text,
    timeline::NodeLanes,
};

/// A browser lays out only the pages that are open, which keeps a large fleet quick.
const NODES_A_PAGE: usize = 25;
const MOST_MARKERS: usize = 60;
const MOST_BANDS: usize = 3;

pub(super) fn section(report: &Report) -> Markup {
    html! {
        (chart::legend())
        div.card.list {
            @for (index, scenario) in report.scenarios.iter().enumerate() {
                details.scenario open[report.scenarios.len() == 1] {
                    summary {
                        (parts::badge(scenario.verdict))
                        b { (scenario.label()) }
                        span.cause { (scenario.cause().unwrap_or_else(|| scenario.summary.clone())) }
                        span.figure { (scenario.seconds().map(text::duration).unwrap_or_default()) }
                    }
                    // A link to something inside a closed `details` opens it.
                    div.body id=(parts::scenario_id(index)) { (body(scenario)) }
                }
            }
        }
        @if !report.profiles.is_empty() { div.card { (parts::table(&tables::profiles(report))) } }
    }
}

fn body(scenario: &ScenarioReport) -> Markup {
    let marks = scenario.timeline.marks.iter().zip(1..).take(MOST_MARKERS);
    let markers: Vec<_> = marks
        .map(|(mark, number)| Marker {
            at: mark.at,
            what: &mark.what,
            class: mark.kind.into(),
            number: Some(number),
        })
        .collect();
    let nodes: Vec<_> = scenario.timeline.nodes.iter().zip(&scenario.timings.nodes).collect();
    let mut pages = nodes.chunks(NODES_A_PAGE);
    let unlisted = scenario.timeline.marks.len() - markers.len();
    html! {
        p.muted { (scenario.summary) }
        (page(scenario, pages.next().unwrap_or_default(), &markers))
        @if unlisted > 0 { p.muted { (unlisted) " later steps and faults are only in the history." } }
        @for (page_nodes, first) in pages.zip((NODES_A_PAGE + 1..).step_by(NODES_A_PAGE)) {
            details.more {
                summary { "Nodes " (first) " to " (first + page_nodes.len() - 1) " of " (nodes.len()) }
                (page(scenario, page_nodes, &[]))
            }
        }
        (figures(&scenario.timings))
        (parts::follow_up(scenario))
    }
}

fn page(
    scenario: &ScenarioReport,
    nodes: &[(&NodeLanes, &NodeTimings)],
    markers: &[Marker],
) -> Markup {
    let is_shown = |name: &String| nodes.iter().any(|(node, _)| node.is_named(name));
    let violations = scenario.problems().into_iter().filter(|finding| {
        finding.verdict == Verdict::Violated && finding.subjects.iter().any(is_shown)
    });
    let lanes = nodes.iter().flat_map(|(node, _)| &node.lanes);
    let chart = Chart {
        scenario,
        window: (0.0, scenario.seconds().unwrap_or(0.0)),
        lanes: lanes.chain(&scenario.timeline.workloads).collect(),
        markers: markers.to_vec(),
        bands: violations.filter_map(failures::evidence_span).take(MOST_BANDS).collect(),
    };
    html! {
        div.violated { (chart.render()) }
        (chart::marker_list(scenario, markers))
        @if !nodes.is_empty() {
            details.more {
                summary { "Phase times of each node" }
                dl.nodes { @for (_, node) in nodes { dt { (node.name()) } dd { (node_times(node)) } } }
            }
        }
    }
}

fn node_times(node: &NodeTimings) -> Markup {
    html! {
        @for span in &node.spans {
            span {
                (span.phase.name()) " " b { (text::duration(span.seconds)) }
                @if span.basis != Basis::Real { " " small { (span.basis.name()) } }
            }
        }
        @if let Some(margin) = node.spot_margin_seconds { span { "spot margin " b { (text::duration(margin)) } } }
        @if let Some(removal) = node.removal { span { "removed because " (removal) } }
    }
}

fn figures(timings: &Timings) -> Markup {
    const MEBIBYTE: u64 = 1 << 20;
    let calls = timings.aws_calls.iter().flatten();
    let calls = Table::new(
        &["action"],
        ["calls"],
        calls.map(|(action, n)| vec![action.clone(), n.to_string()]),
    );
    html! {
        @if !calls.is_empty() {
            details.more {
                summary { (timings.aws_calls.iter().flatten().map(|(_, n)| n).sum::<u64>()) " AWS calls" }
                div.narrow { (parts::table(&calls)) }
            }
        }
        dl.follow-up {
            @for workload in &timings.workloads {
                dt { "Workload" }
                dd {
                    code { (workload.name) }
                    @match workload.downtime_seconds.zip(workload.outage_seconds) {
                        None => " never had all its replicas",
                        Some((0.0, _)) => " had no downtime",
                        Some((below, none)) => {
                            " was below its replicas for " b { (text::duration(below)) }
                            ", and had none for " b { (text::duration(none)) }
                        }
                    }
                }
            }
            @if let Some(usage) = timings.controller {
                dt { "Controller" }
                dd {
                    (text::duration(usage.cpu_seconds)) " of CPU, "
                    (usage.peak_memory_bytes.div_ceil(MEBIBYTE)) " MiB at its peak"
                }
            }
        }
    }
}
