//! The result of a watch, gathered part by part in memory that does not grow with its length.

use std::collections::{BTreeMap, HashMap, HashSet};

use jiff::Timestamp;
use plumbline_history::{Header, Record, parts::Part};
use plumbline_invariants::{WatchJudge, analysis::IndexedHistory};

use super::{ScenarioReport, scenario::is_cut_short, watch_troubles::Troubles};
use crate::{
    NodeTimings, Timings, WorkloadTimings,
    timeline::{Lane, NodeLanes, Timeline},
};

/// Of the nodes, and of the workloads, that had gone before the last part.
const MOST_GONE: usize = 1000;
/// Every page of a timeline repeats these, so only the worst are drawn.
const MOST_WORKLOAD_LANES: usize = 8;

impl ScenarioReport {
    pub(super) fn take_watch<E>(
        &mut self,
        header: Header,
        records: impl Iterator<Item = Result<Record, E>>,
    ) -> Result<(), E> {
        let (mut judge, mut figures) = (WatchJudge::default(), Figures::default());
        let (mut part, mut troubles) = (Part::first(header), Troubles::default());
        for record in records {
            let record = record?;
            self.started.get_or_insert(record.at);
            self.finished = Some(record.at);
            if let Some(full) = part.push(record) {
                let history = IndexedHistory::of(&full.history);
                judge.add(&full, &history);
                figures.add(&full, &history);
                troubles.add(&full, &history, &mut part);
            }
        }
        let history = IndexedHistory::of(&part.history);
        self.take_judgement(judge.finish(&part, &history));
        (self.troubles, self.unscripted) = (troubles.finish(&part, &history), true);
        self.weigh_troubles();
        self.cut_short = is_cut_short(&part.history);
        figures.add(&part, &history);
        self.timeline = figures.latest;
        (self.timeline.nodes, self.timings.nodes) = figures.nodes.into_iter().unzip();
        self.timeline.workloads = figures.workload_lanes;
        self.timings.workloads = figures.workloads.into_values().collect();
        if self.needs_attention() {
            self.timeline.keep_log(&part.history);
        }
        Ok(())
    }
}

#[derive(Default)]
struct Figures {
    /// Those that have gone come first, the oldest at the front.
    nodes: Vec<(NodeLanes, NodeTimings)>,
    workloads: BTreeMap<String, WorkloadTimings>,
    workload_lanes: Vec<Lane>,
    /// That of the latest part, without its lanes.
    latest: Timeline,
    /// Downtime has been counted up to here.
    counted_until: Option<Timestamp>,
}

impl Figures {
    fn add(&mut self, part: &Part, history: &IndexedHistory) {
        let mut timeline = Timeline::of(history);
        timeline.marks.iter_mut().for_each(|mark| mark.record = part.origin(mark.record));
        let nodes = timeline.nodes.drain(..).zip(Timings::of_indexed(history).nodes);
        self.add_nodes(part, nodes.collect());
        self.add_workloads(history);
        self.add_workload_lanes(part, std::mem::take(&mut timeline.workloads));
        self.latest = timeline;
    }

    fn add_nodes(&mut self, part: &Part, mut present: Vec<(NodeLanes, NodeTimings)>) {
        present.iter_mut().for_each(|(lanes, _)| lanes.renumber(part));
        let places: HashMap<_, _> =
            present.iter().zip(0..).map(|((_, it), place)| (it.name().to_owned(), place)).collect();
        let mut gone = Vec::new();
        for (lanes, timings) in self.nodes.drain(..) {
            match places.get(timings.name()) {
                Some(&place) => {
                    let (later_lanes, later_timings): &mut (_, _) = &mut present[place];
                    later_lanes.follow(lanes, part.start());
                    follow(later_timings, timings, part);
                }
                None => gone.push((lanes, timings)),
            }
        }
        gone.drain(..gone.len().saturating_sub(MOST_GONE));
        gone.append(&mut present);
        self.nodes = gone;
    }

    fn add_workloads(&mut self, history: &IndexedHistory) {
        let since = self.counted_until.replace(history.end).unwrap_or(Timestamp::MIN);
        let sum = |one: Option<f64>, other| one.into_iter().chain(other).reduce(|a, b| a + b);
        let mut gone = std::mem::take(&mut self.workloads);
        for mut workload in WorkloadTimings::since(history, since) {
            if let Some(earlier) = gone.remove(&workload.name) {
                workload.downtime_seconds =
                    sum(workload.downtime_seconds, earlier.downtime_seconds);
                workload.outage_seconds = sum(workload.outage_seconds, earlier.outage_seconds);
            }
            self.workloads.insert(workload.name.clone(), workload);
        }
        let kept = most_downtime(&gone).take(MOST_GONE);
        self.workloads.extend(kept.map(|it| (it.name.clone(), it.clone())));
    }

    fn add_workload_lanes(&mut self, part: &Part, mut lanes: Vec<Lane>) {
        let worst = most_downtime(&self.workloads).take(MOST_WORKLOAD_LANES);
        let worst: HashSet<_> = worst.map(|it| &it.name).collect();
        lanes.retain(|lane| worst.contains(&lane.name));
        self.workload_lanes.retain(|lane| worst.contains(&lane.name));
        Lane::follow_all(&mut lanes, std::mem::take(&mut self.workload_lanes), part.start());
        self.workload_lanes = lanes;
    }
}

/// Those that had any, the worst first.
fn most_downtime(
    workloads: &BTreeMap<String, WorkloadTimings>,
) -> impl Iterator<Item = &WorkloadTimings> {
    let downtime = |it: &WorkloadTimings| it.downtime_seconds.unwrap_or_default();
    let mut all: Vec<_> = workloads.values().filter(|it| downtime(it) > 0.0).collect();
    all.sort_by(|a, b| downtime(b).total_cmp(&downtime(a)));
    all.into_iter()
}

/// Of two spans of one phase, that which began further from the edge of its part is believed.
fn follow(later: &mut NodeTimings, earlier: NodeTimings, part: &Part) {
    let middle = part.start() + part.overlap() / 2;
    for span in earlier.spans {
        match later.spans.iter_mut().find(|it| it.phase == span.phase) {
            Some(own) if span.start < middle => *own = span,
            Some(_) => {}
            None => later.spans.push(span),
        }
    }
    later.spans.sort_by_key(|span| span.phase);
    later.node = later.node.take().or(earlier.node);
    later.removal = earlier.removal.or(later.removal);
}
