//! The way of each message through the interruption queue.

use foldhash::HashMap;
use jiff::{SignedDuration, Timestamp};
use plumbline_history::*;

use super::{IndexedHistory, NodeTimeline, Seen, Timing, Work};
use crate::{time::*, timers::MESSAGE_VISIBILITY};

pub struct Message<'h> {
    pub id: &'h str,
    pub notice: Seen<'h, Notice>,
    pub received: Option<Moment>,
    pub deleted: Option<Moment>,
}

impl<'h> Message<'h> {
    pub(super) fn of(queue: &[Seen<'h, QueueEvent>]) -> Vec<Self> {
        let (mut sent, mut received, mut deleted) =
            (Vec::new(), HashMap::default(), HashMap::default());
        for event in queue {
            let now = event.moment();
            match event.value {
                QueueEvent::Sent { message, notice } => {
                    sent.push((message, Seen::new(now, notice)))
                }
                QueueEvent::Received { message } => _ = received.entry(message).or_insert(now),
                QueueEvent::Deleted { message } => _ = deleted.entry(message).or_insert(now),
            }
        }
        let message = |(id, notice): (&'h String, _)| Self {
            id,
            notice,
            received: received.get(id).copied(),
            deleted: deleted.get(id).copied(),
        };
        sent.into_iter().map(message).collect()
    }

    /// Does not count the time for which a fault kept the message back, or brought it back.
    pub fn timing(
        &self,
        history: &IndexedHistory,
        within: SignedDuration,
        done: Option<Moment>,
    ) -> Timing {
        let from = self.notice.at;
        let hit = history.faults.iter().any(|faults| faults.hit(self.id));
        let delivered = self.received.map(|received| received.at.plus(MESSAGE_VISIBILITY));
        let delayed = Spans::from_iter(hit.then(|| Span::until(from, delivered)));
        let (done, sources) = (done.map(|done| done.at), &[Source::Claims, Source::Queue]);
        history.timing(Work::Interruption, from, within, done, &[&delayed], sources)
    }
}

/// The controller drops a notice for an instance that no claim in its cache names.
pub fn may_be_lost(history: &IndexedHistory, timeline: &NodeTimeline, sent: Timestamp) -> bool {
    timeline.launched().is_none_or(|bound| bound.at > history.as_read_at(sent).from)
}
