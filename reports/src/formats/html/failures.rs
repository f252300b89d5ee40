//! What failed, and the events that prove it.

use maud::{Markup, html};
use plumbline_invariants::{Finding, Verdict};

use super::{
    chart::{self, Chart, Pin},
    parts,
};
use crate::{
    Report, ScenarioReport, text,
    timeline::{Role, Story},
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
            @for story in Story::all(scenario) { (told(scenario, &story)) }
            @if let Some(diagnosis) = &scenario.diagnosis { h4 { "Diagnosis" } pre { (diagnosis) } }
            (parts::follow_up(scenario))
        }
    }
}

fn told(scenario: &ScenarioReport, story: &Story) -> Markup {
    let pins = pins(story);
    let chart = Chart {
        scenario,
        window: match story.finding {
            Some(_) => around(scenario, &pins),
            None => (0.0, scenario.seconds().unwrap_or(0.0)),
        },
        lanes: story.lanes.clone(),
        pins: pins.iter().filter(|pin| pin.class != "context").cloned().collect(),
        bands: story.finding.and_then(proof_span).into_iter().collect(),
    };
    html! {
        div.story.(text::verdict(story.finding.map_or(scenario.verdict, |finding| finding.verdict))) {
            @if let Some(finding) = story.finding {
                p.message.aside[finding.verdict < scenario.verdict] { (finding.message) }
                p.rule-broken {
                    b { (text::kind(finding.kind)) " " (text::verdict(finding.verdict)) } " " code { (finding.invariant) } " "
                    (story.statement().unwrap_or_default())
                }
            }
            (chart.render())
            (chart::pin_list(scenario, &pins))
            @if !story.log.is_empty() {
                h4 { "Controller log" }
                pre.log { @for (at, line) in &story.log {
                    span.when { (scenario.offset(*at)) } (text::line(line)) "\n"
                } }
            }
            @if story.untold > 0 {
                p.muted { (story.untold) " more like it are in " code { "report.json" } "." }
            }
        }
    }
}

pub(super) fn proof_span(finding: &Finding) -> Option<(jiff::Timestamp, jiff::Timestamp)> {
    Some((finding.evidence.first()?.at, finding.evidence.last()?.at))
}

fn pins<'a>(story: &Story<'a>) -> Vec<Pin<'a>> {
    let mut proofs = 1..;
    let pins = story.beats.iter().map(|beat| {
        let (class, number) = match beat.role {
            Role::Proof => ("proof", proofs.next()),
            Role::Mark(kind) => (Pin::class_of(kind), None),
            Role::Milestone => ("context", None),
        };
        Pin { at: beat.at, what: beat.what, class, number }
    });
    pins.collect()
}

/// The story's own stretch of time, and enough after it to show what followed.
fn around(scenario: &ScenarioReport, pins: &[Pin]) -> (f64, f64) {
    let end = scenario.seconds().unwrap_or(0.0);
    let Some((first, last)) = pins.first().zip(pins.last()) else { return (0.0, end) };
    let (from, to) = (scenario.seconds_to(first.at), scenario.seconds_to(last.at));
    let length = (to - from).max(4.0);
    ((from - length * 0.05).max(from.min(0.0)), (to + length * 0.4).min(end.max(to)))
}
