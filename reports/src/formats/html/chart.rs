//! Lanes of states along a time axis.

use jiff::Timestamp;
use maud::{Markup, html};

use super::parts;
use crate::{
    ScenarioReport, text,
    timeline::{Lane, LaneKind, MarkKind, Segment, Tone},
};

/// Pins closer than this share of the width, in percent, would cover each other.
const PIN_WIDTH: f64 = 2.6;
const LANES_ON_A_SCREEN: usize = 20;
const MOST_PIN_ROWS: usize = 4;
/// A narrower segment has no room for its words.
const PERCENT_PER_LETTER: f64 = 0.85;

pub(super) struct Chart<'a> {
    pub scenario: &'a ScenarioReport,
    /// In seconds since the scenario's start.
    pub window: (f64, f64),
    pub lanes: Vec<&'a Lane>,
    pub pins: Vec<Pin<'a>>,
    /// From the first to the last event that proves each violation.
    pub bands: Vec<(Timestamp, Timestamp)>,
}

/// A moment that is drawn on the chart and told in a list under it.
#[derive(Clone)]
pub(super) struct Pin<'a> {
    pub at: Timestamp,
    pub what: &'a str,
    pub class: &'static str,
    pub number: Option<usize>,
}

impl Pin<'_> {
    pub fn class_of(kind: MarkKind) -> &'static str {
        match kind {
            MarkKind::Step => "step",
            MarkKind::Fault => "fault",
        }
    }
}

impl Chart<'_> {
    pub fn render(&self) -> Markup {
        let ticks = ticks(self.window);
        let pins = self.placed_pins();
        let rows = pins.iter().map(|(_, row, _)| row + 1).max().unwrap_or(0);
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
                    @for (x, row, pin) in &pins { i.rule.(pin.class) style=(pin_style(*x, *row)) {} }
                }
                div.pins style={ "--rows:" (rows) } aria-hidden="true" {
                    @for (x, row, pin) in &pins {
                        b.pin.(pin.class) style=(pin_style(*x, *row)) title=(pin.what) {
                            @if let Some(number) = pin.number { (number) }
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
            @if is_seen { b.(tone(segment.tone)) style=(style) title=(title) { @if fits { (segment.state) } } }
        }
    }

    /// Each pin's place across the chart, and the first row that has room for it.
    fn placed_pins(&self) -> Vec<(f64, usize, &Pin<'_>)> {
        let mut taken = [f64::MIN; MOST_PIN_ROWS];
        let place = |pin| {
            let Pin { at, .. }: &Pin = pin;
            let x = self.percent(self.seconds(*at));
            let row =
                taken.iter().position(|last| x - last >= PIN_WIDTH).unwrap_or(MOST_PIN_ROWS - 1);
            taken[row] = x;
            (x, row, pin)
        };
        self.pins.iter().map(place).collect()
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

/// The words for a chart's pins, in time order.
pub(super) fn pin_list(scenario: &ScenarioReport, pins: &[Pin]) -> Markup {
    html! {
        ol.beats {
            @for pin in pins {
                li.(pin.class) {
                    b.pin.(pin.class) { @if let Some(number) = pin.number { (number) } }
                    span.when title=(pin.at.to_string()) { (scenario.offset(pin.at)) }
                    span { (pin.what) }
                }
            }
        }
    }
}

pub(super) fn legend() -> Markup {
    let tones = [
        (Tone::Waiting, "waiting"),
        (Tone::Starting, "starting"),
        (Tone::Up, "up"),
        (Tone::Marked, "drifted, tainted or short of replicas"),
        (Tone::Leaving, "leaving"),
        (Tone::Down, "down"),
    ];
    html! {
        ul.legend {
            @for (each, meaning) in tones { li { i.(tone(each)) {} (meaning) } }
            li { i.pin.step {} "step" }
            li { i.pin.fault {} "fault" }
        }
    }
}

fn tone(tone: Tone) -> &'static str {
    match tone {
        Tone::Waiting => "waiting",
        Tone::Starting => "starting",
        Tone::Up => "up",
        Tone::Marked => "marked",
        Tone::Leaving => "leaving",
        Tone::Down => "down",
    }
}

pub(super) fn left(percent: f64) -> String {
    format!("left:{percent:.2}%")
}

fn pin_style(x: f64, row: usize) -> String {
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
