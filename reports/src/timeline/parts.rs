//! Joins the lanes of one part of a watch to those of the part before.

use jiff::Timestamp;
use plumbline_history::parts::Part;

use super::{Lane, NodeLanes};

/// A Node can flap for as long as a watch lasts.
const MOST_SEGMENTS: usize = 100;

impl NodeLanes {
    /// Makes its milestones point into the whole history, and drops those that came before the part.
    pub fn renumber(&mut self, part: &Part) {
        self.milestones.retain(|(moment, _)| !part.is_carried(moment.record));
        self.milestones
            .iter_mut()
            .for_each(|(moment, _)| moment.record = part.origin(moment.record));
    }

    /// Puts in front what `earlier` shows of the time before `start`.
    pub fn follow(&mut self, earlier: Self, start: Timestamp) {
        let before = earlier.milestones.into_iter().filter(|(moment, _)| moment.at < start);
        self.milestones.splice(..0, before);
        Lane::follow_all(&mut self.lanes, earlier.lanes, start);
    }
}

impl Lane {
    pub fn follow_all(lanes: &mut Vec<Self>, earlier: Vec<Self>, start: Timestamp) {
        for old in earlier {
            match lanes.iter_mut().find(|it| (it.kind, &it.name) == (old.kind, &old.name)) {
                Some(lane) => lane.follow(old, start),
                None => lanes.push(old),
            }
        }
    }

    fn follow(&mut self, earlier: Self, start: Timestamp) {
        let mut segments = earlier.segments;
        segments.retain(|segment| segment.from < start);
        segments.iter_mut().for_each(|segment| segment.to = segment.to.min(start));
        segments.extend(self.segments.drain(..).filter(|segment| segment.to > start));
        segments.dedup_by(|next, kept| {
            let joins = next.state == kept.state && next.from <= kept.to;
            if joins {
                kept.to = next.to;
            }
            joins
        });
        self.segments = segments.split_off(segments.len().saturating_sub(MOST_SEGMENTS));
    }
}
