//! Each phase's samples on one logarithmic axis.

use maud::{Markup, html};

use super::{chart::left, parts};
use crate::{Basis, Owner, Phase, Report, formats::tables, text, timings::Samples};

const MOST_DOTS: usize = 80;
const DECADES: [(f64, &str); 7] = [
    (0.001, "1 ms"),
    (0.01, "10 ms"),
    (0.1, "100 ms"),
    (1.0, "1 s"),
    (10.0, "10 s"),
    (100.0, "100 s"),
    (1000.0, "1,000 s"),
];

type Row<'a> = (&'a (Phase, Basis), &'a Samples);

pub(super) fn section(report: &Report) -> Markup {
    let all = Samples::by_phase(report.spans());
    let (typical, others): (Vec<_>, Vec<_>) =
        all.iter().partition(|((_, basis), _)| basis.is_typical());
    let downtime = tables::downtime(report);
    html! {
        @if all.is_empty() { p.muted { "No phase had both its ends in this run." } }
        @if !typical.is_empty() {
            ul.legend {
                li { i.(Owner::Controller.name()) {} "the controller's own time" }
                li { i.(Owner::Cloud.name()) {} "cloud, kubelet and scheduler" }
                li { i.(Owner::Both.name()) {} "both" }
                li { "A dot is a sample, and the bar is the median." }
            }
            div.card { (chart(&typical)) }
        }
        @if !others.is_empty() {
            details.card {
                summary { "Spans that a fault or a back-dated timer touched, which are kept apart" }
                (chart(&others))
            }
        }
        @if !downtime.is_empty() { h3 { "Workload downtime" } div.card { (parts::table(&downtime)) } }
        @if let Some(margin) = tables::spot_margin(report) { p { (margin) } }
    }
}

fn chart(rows: &[Row]) -> Markup {
    let longest = rows.iter().map(|(_, samples)| samples.percentile(100)).fold(1.0, f64::max);
    let axis = Axis { end: longest * 2.0 };
    let table = html! {
        table.phases {
            thead { tr {
                th scope="col" { "phase" }
                th.plot scope="col" aria-label="samples" { div {
                    @for (seconds, label) in axis.decades() { span style=(axis.place(seconds)) { (label) } }
                } }
                @for name in ["n", "p50", "p90", "p99", "max"] { th.figure scope="col" { (name) } }
            } }
            tbody { @for row in rows { (axis.row(*row)) } }
        }
    };
    parts::scrolling("Phase times", table)
}

struct Axis {
    end: f64,
}

impl Axis {
    fn row(&self, (&(phase, basis), samples): Row) -> Markup {
        let values = samples.values();
        let thinned = values.iter().rev().step_by(values.len().div_ceil(MOST_DOTS));
        html! {
            tr.(phase.owner().name()).whole[phase.parent().is_none()] {
                th scope="row" style={ "--depth:" (phase.ancestors().count()) } {
                    (phase.name())
                    @if basis != Basis::Real { " " span.tag { (basis.name()) } }
                    small { (phase.meaning()) }
                }
                td.plot { div role="img" aria-label={ "whose time: " (phase.owner().name()) } {
                    @for (seconds, _) in self.decades() { i.grid style=(self.place(seconds)) {} }
                    @for &seconds in thinned { i.dot style=(self.place(seconds)) {} }
                    i.median style=(self.place(samples.median())) {}
                } }
                td.figure { (values.len()) }
                @for percent in [50, 90, 99, 100] { td.figure { (text::duration(samples.percentile(percent))) } }
            }
        }
    }

    fn decades(&self) -> impl Iterator<Item = (f64, &'static str)> {
        DECADES.into_iter().filter(|(seconds, _)| *seconds <= self.end)
    }

    fn place(&self, seconds: f64) -> String {
        let start = DECADES[0].0;
        left(100.0 * (seconds.max(start) / start).ln() / (self.end / start).ln())
    }
}
