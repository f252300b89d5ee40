//! What failed, and the events that prove it.

use maud::{Markup, html};
use plumbline_invariants::{Finding, Verdict};

use super::{
    chart::{self, Chart, Marker},
    parts,
};
use crate::{
    Report, ScenarioReport, text,
    timeline::{Excerpt, Role},
};

pub(super) fn section(report: &Report) -> Markup {
    let mut failures: Vec<_> =
        report.scenarios.iter().enumerate().filter(|(_, each)| each.needs_attention()).collect();
    failures.sort_by_key(|(_, scenario)| std::cmp::Reverse(scenario.verdict));
    html! {
        @for error in &report.errors {
            article.card.failure.error {
                header { (parts::badge(Verdict::Error)) h3 { "The run" } }
                pre { (error) }
            }
        }
        @if failures.len() > 1 {
            ul.card.index {
                @for (index, scenario) in &failures {
                    li {
                        (parts::badge(scenario.verdict))
                        a href={ "#" (parts::failure_id(*index)) } { (scenario.label()) }
                        span.cause { (scenario.cause().unwrap_or_default()) }
                    }
                }
            }
        }
        @for (index, scenario) in failures { (card(index, scenario)) }
    }
}

fn card(index: usize, scenario: &ScenarioReport) -> Markup {
    html! {
        article.card.failure.(text::verdict(scenario.verdict)) id=(parts::failure_id(index)) {
            header {
                (parts::badge(scenario.verdict))
                h3 { (scenario.label()) }
                a href={ "#" (parts::scenario_id(index)) } { "Whole timeline" }
            }
            p.muted { (scenario.summary) }
            @if let Some(reason) = &scenario.reason {
                @if reason.contains('\n') { pre { (reason) } } @else { p.message { (reason) } }
            }
            @for excerpt in Excerpt::all(scenario) { (render_excerpt(scenario, &excerpt)) }
            @if let Some(diagnosis) = &scenario.diagnosis { h4 { "Diagnosis" } pre { (diagnosis) } }
            (parts::follow_up(scenario))
        }
    }
}

fn render_excerpt(scenario: &ScenarioReport, excerpt: &Excerpt) -> Markup {
    let markers = markers(excerpt);
    let chart = Chart {
        scenario,
        window: match excerpt.finding {
            Some(_) => around(scenario, &markers),
            None => (0.0, scenario.seconds().unwrap_or(0.0)),
        },
        lanes: excerpt.lanes.clone(),
        markers: markers.iter().filter(|marker| marker.class != "context").cloned().collect(),
        bands: excerpt.finding.and_then(evidence_span).into_iter().collect(),
    };
    html! {
        div.story.(text::verdict(excerpt.finding.map_or(scenario.verdict, |finding| finding.verdict))) {
            @if let Some(finding) = excerpt.finding {
                p.message.aside[finding.verdict < scenario.verdict] { (finding.message) }
                @if let Some(bug) = finding.upstream_bug() {
                    p {
                        "Known upstream as " a href=(bug.url) { (bug.name) } "."
                        @if let Some(workaround) = bug.workaround { " Workaround: " (workaround) }
                    }
                }
                p.rule-broken {
                    b { (text::kind(finding.kind)) " " (text::verdict(finding.verdict)) } " " code { (finding.invariant) } " "
                    (excerpt.statement().unwrap_or_default())
                    @if let Some(link) = finding.link() { " " a href=(link) { "See in Karpenter" } }
                }
            }
            (chart.render())
            (chart::marker_list(scenario, &markers))
            @if !excerpt.log.is_empty() {
                h4 { "Controller log" }
                pre.log { @for (at, line) in &excerpt.log {
                    span.when { (scenario.offset(*at)) } (text::line(line)) "\n"
                } }
            }
            @if excerpt.omitted > 0 {
                p.muted { (excerpt.omitted) " more like it are in " code { "report.json" } "." }
            }
        }
    }
}

pub(super) fn evidence_span(finding: &Finding) -> Option<(jiff::Timestamp, jiff::Timestamp)> {
    Some((finding.evidence.first()?.at, finding.evidence.last()?.at))
}

fn markers<'a>(excerpt: &Excerpt<'a>) -> Vec<Marker<'a>> {
    let mut proofs = 1..;
    let markers = excerpt.entries.iter().map(|entry| {
        let (class, number) = match entry.role {
            Role::Evidence => ("proof", proofs.next()),
            Role::Mark(kind) => (kind.into(), None),
            Role::Milestone => ("context", None),
        };
        Marker { at: entry.at, what: entry.what, class, number }
    });
    markers.collect()
}

/// The excerpt's own time, and enough after it to show what followed.
fn around(scenario: &ScenarioReport, markers: &[Marker]) -> (f64, f64) {
    let end = scenario.seconds().unwrap_or(0.0);
    let Some((first, last)) = markers.first().zip(markers.last()) else { return (0.0, end) };
    let (from, to) = (scenario.seconds_to(first.at), scenario.seconds_to(last.at));
    let length = (to - from).max(4.0);
    ((from - length * 0.05).max(from.min(0.0)), (to + length * 0.4).min(end.max(to)))
}
