//! What a change does to the user's cluster.

use maud::{Markup, html};
use plumbline_invariants::Verdict;

use super::parts;
use crate::{
    Report,
    formats::rehearsal::{self, Section},
    text,
};

pub(super) fn section(report: &Report) -> Option<Markup> {
    let rehearsal = report.rehearsal.as_ref()?;
    let fleet = rehearsal::fleet(rehearsal);
    Some(html! {
        p.message { (rehearsal::plan(rehearsal)) }
        @for section in rehearsal::results(rehearsal) { (card(&section)) }
        @if !fleet.is_empty() { div.card { (parts::scrolling("Fleet", parts::table(&fleet))) } }
        @for section in rehearsal::background(rehearsal) { (card(&section)) }
    })
}

fn card(section: &Section) -> Markup {
    let tone = text::verdict(section.tone);
    html! {
        article.card.failure.(tone) {
            header {
                @match section.tone {
                    Verdict::Violated => span.badge.(tone) { "fails" },
                    Verdict::Inconclusive => span.badge.(tone) { "note" },
                    _ => {}
                }
                h3 { (section.title) }
            }
            @for line in &section.lines { p { (line) } }
        }
    }
}
