//! Which of two things came first, as exactly as the history can tell.

use std::mem::discriminant;

use crate::prelude::*;

/// How far the clock of a process on this machine may be from the history's.
const LOCAL_CLOCK_SKEW: SignedDuration = SignedDuration::from_millis(250);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    Before,
    /// It was recorded after, but by no more than its source may lag.
    TooClose,
    After,
}

impl IndexedHistory<'_> {
    /// Where `first` stands to `second`. A moment counts as before itself.
    pub fn order(&self, first: Moment, second: Moment) -> Order {
        let [one, other] = [first, second].map(|moment| &self.records[moment.record].event);
        let exact = |is_before| if is_before { Order::Before } else { Order::After };
        if let Some((one_meta, other_meta)) = meta_of(one).zip(meta_of(other)) {
            if discriminant(one) == discriminant(other) {
                return exact(first.record <= second.record);
            }
            if let Some((one, other)) = one_meta.resource_version.zip(other_meta.resource_version) {
                return exact(one <= other);
            }
        }
        let lag = match one {
            Event::ApiWrite(_) | Event::CloudCall(_) | Event::Script(_) => SignedDuration::ZERO,
            Event::Instance(_) => self.cloud_lag(),
            _ => SKEW,
        };
        match first <= second {
            true => Order::Before,
            false if !lag.is_zero() && first.at <= second.at.plus(lag) => Order::TooClose,
            false => Order::After,
        }
    }

    /// How far the controller's clock may be from the history's.
    pub fn clock_skew(&self) -> SignedDuration {
        if self.covers(&[Source::ApiWrites]) { LOCAL_CLOCK_SKEW } else { SKEW }
    }
}

/// The moment at which the controller sent a request, which is earlier than its record.
pub fn sent(write: Seen<ApiWrite>) -> Moment {
    Moment { at: write.sent, record: write.record }
}

fn meta_of(event: &Event) -> Option<&Meta> {
    match event {
        Event::Claim(change) => Some(&change.object().meta),
        Event::Node(change) => Some(&change.object().meta),
        Event::Pod(change) => Some(&change.object().meta),
        _ => None,
    }
}
