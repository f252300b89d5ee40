//! What is wrong, and what to do next.

use maud::{Markup, html};
use plumbline_troubles::Trouble;

use super::parts;
use crate::{Report, ScenarioReport, formats::troubles::*, text};

/// Those of the evidence, or of the scenarios that did not hold.
pub(super) fn section(report: &Report) -> Option<Markup> {
    let is_shown = |it: &&ScenarioReport| it.unscripted || it.needs_attention();
    let mut scenarios: Vec<_> =
        report.scenarios.iter().filter(is_shown).filter(|it| !it.troubles.is_empty()).collect();
    scenarios.sort_by_key(|scenario| std::cmp::Reverse(scenario.verdict));
    (!scenarios.is_empty()).then(|| {
        html! {
            @for scenario in scenarios {
                @let (shown, omitted) = within_reach(&scenario.troubles);
                @for trouble in shown { (card(scenario, trouble)) }
                @if let Some(omitted) = omitted { p.muted { (omitted) } }
            }
        }
    })
}

pub(super) fn of_held_scenarios(report: &Report) -> Option<Markup> {
    let table = in_held_scenarios(report);
    (!table.is_empty()).then(
        || html! { div.card.prose { (parts::scrolling(IN_HELD_SCENARIOS, parts::table(&table))) } },
    )
}

fn card(scenario: &ScenarioReport, trouble: &Trouble) -> Markup {
    let tone = text::verdict(tone(trouble));
    let mut lines = trouble.message.lines();
    html! {
        article.card.failure.(tone) {
            header {
                span.badge.(tone) { (label(trouble)) }
                h3 { (trouble.kind.name()) @if !scenario.unscripted { " in " (scenario.label()) } }
            }
            p.muted { (extent(trouble)) }
            p.message { (lines.next().unwrap_or_default()) }
            @for line in lines { p { (line) } }
            dl.follow-up {
                dt { "Next" }
                dd { @for (index, part) in trouble.next.split('`').enumerate() {
                    @if index % 2 == 1 { code { (part) } } @else { (part) }
                } }
                dt { "Evidence" }
                dd { pre.log { @for proof in &trouble.evidence { (text::line(&proof.what)) "\n" } } }
            }
        }
    }
}
