//! Lanes of states along a time axis.

use jiff::Timestamp;
use maud::{Markup, html};

use super::parts;
use crate::{
    ScenarioReport, text,
    timeline::{Lane, LaneKind, Segment, StateClass},
};

/// Markers closer than this share of the width, in percent, would cover each other.
const MARKER_WIDTH: f64 = 2.6;
const LANES_ON_A_SCREEN: usize = 20;
const MOST_MARKER_ROWS: usize = 4;
/// A narrower segment has no room for its words.
const PERCENT_PER_LETTER: f64 = 0.85;

pub(super) struct Chart<'a> {
    pub scenario: &'a ScenarioReport,
    /// In seconds since the scenario's start.
    pub window: (f64, f64),
    pub lanes: Vec<&'a Lane>,
    pub markers: Vec<Marker<'a>>,
    /// From the first to the last event that proves each violation.
    pub bands: Vec<(Timestamp, Timestamp)>,
}

/// A moment that is drawn on the chart and described in a list under it.
#[derive(Clone)]
pub(super) struct Marker<'a> {
    pub at: Timestamp,
    pub what: &'a str,
    pub class: &'static str,
    pub number: Option<usize>,
}

impl Chart<'_> {
    pub fn render(&self) -> Markup {
        let ticks = ticks(self.window);
        let markers = self.placed_markers();
        let rows = markers.iter().map(|(_, row, _)| row + 1).max().unwrap_or(0);
        let axis = html! {
            div.axis aria-hidden="true" {
                @for &tick in &ticks { span style=(left(self.percent(tick))) { (tick_label(tick)) } }
            }
        };
        let chart = html! {
            div.chart {
                div.overlay aria-hidden="true" {
                    @for &tick in &ticks { i.grid style=(left(self.percent(tick))) {} }
                    @for &(from, to) in &self.bands { i.band style=(self.extent(from, to).1) {} }
                    @for (x, row, marker) in &markers { i.rule.(marker.class) style=(marker_style(*x, *row)) {} }
                }
                div.pins style={ "--rows:" (rows) } aria-hidden="true" {
                    @for (x, row, marker) in &markers {
                        b.pin.(marker.class) style=(marker_style(*x, *row)) title=(marker.what) {
                            @if let Some(number) = marker.number { (number) }
                        }
                    }
                }
                @if self.lanes.len() > LANES_ON_A_SCREEN { (axis) }
                @for lane in &self.lanes { (self.lane(lane)) }
                (axis)
            }
        };
        html! { @if !self.lanes.is_empty() { (parts::scrolling("Timeline", chart)) } }
    }

    fn lane(&self, lane: &Lane) -> Markup {
        let name = match lane.kind {
            LaneKind::Workload => lane.name.rsplit('/').next().unwrap_or_default(),
            _ => &lane.name,
        };
        html! {
            div.lane.(lane.kind.name()) {
                span.label title=(lane.name) { small { (lane.kind.name()) } " " (name) }
                span.track { @for segment in &lane.segments { (self.segment(segment)) } }
            }
        }
    }

    fn segment(&self, segment: &Segment) -> Markup {
        let (width, style) = self.extent(segment.from, segment.to);
        let length = text::duration(text::seconds_between(segment.from, segment.to));
        let title =
            format!("{} at {} for {length}", segment.state, self.scenario.offset(segment.from));
        let fits = width >= PERCENT_PER_LETTER * (segment.state.len() + 1) as f64;
        let is_seen = self.seconds(segment.to) >= self.window.0
            && self.seconds(segment.from) <= self.window.1;
        html! {
            @if is_seen { b.(class(segment.class)) style=(style) title=(title) { @if fits { (segment.state) } } }
        }
    }

    /// Each marker's place across the chart, and the first row that has room for it.
    fn placed_markers(&self) -> Vec<(f64, usize, &Marker<'_>)> {
        let mut taken = [f64::MIN; MOST_MARKER_ROWS];
        let place = |marker| {
            let Marker { at, .. }: &Marker = marker;
            let x = self.percent(self.seconds(*at));
            let row = taken
                .iter()
                .position(|last| x - last >= MARKER_WIDTH)
                .unwrap_or(MOST_MARKER_ROWS - 1);
            taken[row] = x;
            (x, row, marker)
        };
        self.markers.iter().map(place).collect()
    }

    /// The width in percent, and the style that places it.
    fn extent(&self, from: Timestamp, to: Timestamp) -> (f64, String) {
        let [from, to] = [from, to].map(|at| self.percent(self.seconds(at)));
        (to - from, format!("{};width:{:.2}%", left(from), to - from))
    }

    fn seconds(&self, at: Timestamp) -> f64 {
        self.scenario.seconds_to(at)
    }

    fn percent(&self, seconds: f64) -> f64 {
        let (from, to) = self.window;
        (100.0 * (seconds - from) / (to - from).max(0.001)).clamp(0.0, 100.0)
    }
}

/// The words for a chart's markers, in time order.
pub(super) fn marker_list(scenario: &ScenarioReport, markers: &[Marker]) -> Markup {
    html! {
        ol.beats {
            @for marker in markers {
                li.(marker.class) {
                    b.pin.(marker.class) { @if let Some(number) = marker.number { (number) } }
                    span.when title=(marker.at.to_string()) { (scenario.offset(marker.at)) }
                    span { (marker.what) }
                }
            }
        }
    }
}

pub(super) fn legend() -> Markup {
    let classes = [
        (StateClass::Waiting, "waiting"),
        (StateClass::Starting, "starting"),
        (StateClass::Up, "up"),
        (StateClass::Marked, "drifted, tainted or short of replicas"),
        (StateClass::Leaving, "leaving"),
        (StateClass::Down, "down"),
    ];
    html! {
        ul.legend {
            @for (each, meaning) in classes { li { i.(class(each)) {} (meaning) } }
            li { i.pin.step {} "step" }
            li { i.pin.fault {} "fault" }
        }
    }
}

fn class(class: StateClass) -> &'static str {
    class.into()
}

pub(super) fn left(percent: f64) -> String {
    format!("left:{percent:.2}%")
}

fn marker_style(x: f64, row: usize) -> String {
    format!("{};--row:{row}", left(x))
}

/// At most nine, on round numbers.
fn ticks((from, to): (f64, f64)) -> Vec<f64> {
    let steps =
        [0.1, 0.25, 0.5, 1.0, 2.0, 5.0, 10.0, 15.0, 30.0, 60.0, 120.0, 300.0, 600.0, 1800.0];
    let least = (to - from) / 8.0;
    let step =
        steps.into_iter().find(|step| *step >= least).unwrap_or((least / 3600.0).ceil() * 3600.0);
    ((from / step).ceil() as i64..=(to / step).floor() as i64).map(|n| n as f64 * step).collect()
}

fn tick_label(seconds: f64) -> String {
    match (seconds * 100.0).round() / 100.0 {
        round if round != 0.0 && round % 3600.0 == 0.0 => format!("{} h", round / 3600.0),
        round if round != 0.0 && round % 60.0 == 0.0 => format!("{} min", round / 60.0),
        round => format!("{round} s"),
    }
}
