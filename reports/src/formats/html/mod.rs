//! One page with no script and nothing to fetch. `maud` escapes all that it is given.

mod chart;
mod failures;
mod matrix;
mod parts;
mod phases;
mod rehearsal;
mod scenarios;
mod troubles;

use maud::{DOCTYPE, Markup, PreEscaped, html};
use plumbline_invariants::Verdict;

use super::tables;
use crate::{ProfileResult, Report, text};

const STYLE: &str = include_str!("style.css");
const NO_FETCHING: &str = "default-src 'none'; style-src 'unsafe-inline'";

pub(super) fn render(report: &Report) -> String {
    let failed = !report.failures().is_empty() || !report.errors.is_empty();
    let sections = [
        ("rehearsal", "Rehearsal", rehearsal::section(report)),
        ("troubles", "Troubles", troubles::section(report)),
        ("failures", "What failed", failed.then(|| failures::section(report))),
        ("not-shown", "Not shown", not_shown(report)),
        ("scenarios", "Scenarios", Some(scenarios::section(report))),
        ("held-troubles", "Troubles in scenarios that held", troubles::of_held_scenarios(report)),
        ("timings", "Timings", Some(phases::section(report))),
        ("invariants", "Invariants", Some(matrix::section(report))),
        ("versions", "Versions", Some(versions(report))),
    ];
    let sections: Vec<_> =
        sections.into_iter().filter_map(|(id, title, body)| Some((id, title, body?))).collect();
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(NO_FETCHING);
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (text::verdict(report.verdict)) " · " (tables::title(report)) " · Plumbline" }
                style { (PreEscaped(STYLE)) }
            }
            body {
                nav aria-label="Sections" {
                    b.brand { "Plumbline" }
                    @for (id, title, _) in &sections { a href={ "#" (id) } { (title) } }
                }
                main {
                    (verdict(report))
                    @for (id, title, body) in &sections { section id=(id) { h2 { (title) } (body) } }
                }
            }
        }
    };
    text::plain(&page.into_string()) + "\n"
}

fn verdict(report: &Report) -> Markup {
    html! {
        header.verdict.(text::verdict(report.verdict)) {
            span.seal aria-hidden="true" { (parts::sign(report.verdict)) }
            div {
                h1 { span { (text::verdict(report.verdict)) } " " (tables::title(report)) }
                p { (report.tally()) @if let Some(at) = report.started { " · " (text::date(at)) } }
                @if report.setup.self_test { p.notice { (text::SELF_TEST) } }
            }
            div.overview {
                // The list of scenarios gives the keyboard the same links.
                div.squares aria-hidden="true" {
                    @for (index, scenario) in report.scenarios.iter().enumerate() {
                        a.(text::verdict(scenario.verdict)) tabindex="-1" title=(scenario.label())
                            href={ "#" (parts::scenario_id(index)) } {}
                    }
                }
                ul.profiles aria-label="Profiles" {
                    @for profile in &report.profiles {
                        li.(text::verdict(class(profile.result))) title=(profile.tally()) {
                            (profile.name) " " b { (profile.result.name()) }
                        }
                    }
                }
            }
        }
    }
}

fn not_shown(report: &Report) -> Option<Markup> {
    let table = tables::not_shown(report);
    (!table.is_empty()).then(|| {
        html! {
            p.muted { "Neither proved nor breached: only an exception, a tolerance or the environment's limits let these pass." }
            div.card.prose { (parts::scrolling("Not shown", parts::table(&table))) }
        }
    })
}

fn class(result: ProfileResult) -> Verdict {
    match result {
        ProfileResult::Passed => Verdict::Held,
        ProfileResult::Partial => Verdict::Skipped,
        ProfileResult::Inconclusive => Verdict::Inconclusive,
        ProfileResult::Failed => Verdict::Violated,
    }
}

fn versions(report: &Report) -> Markup {
    html! {
        dl.card.facts {
            @for (name, value) in tables::versions(report) { div { dt { (name) } dd { (value) } } }
        }
    }
}
