//! Spans of time. All arithmetic saturates, since a dump can hold any timestamp.

use jiff::{SignedDuration, Timestamp};
use plumbline_history::format_duration;

/// How far apart two sources may show one moment, and how stale the controller's cache may be.
pub const SKEW: SignedDuration = secs(3);

pub(crate) const fn secs(seconds: i64) -> SignedDuration {
    SignedDuration::from_secs(seconds)
}

pub(crate) const fn mins(minutes: i64) -> SignedDuration {
    SignedDuration::from_mins(minutes)
}

pub(crate) trait Shift {
    fn plus(self, duration: SignedDuration) -> Self;
    fn minus(self, duration: SignedDuration) -> Self;
}

impl Shift for Timestamp {
    fn plus(self, duration: SignedDuration) -> Self {
        self.checked_add(duration).unwrap_or(if duration.is_negative() {
            Self::MIN
        } else {
            Self::MAX
        })
    }

    fn minus(self, duration: SignedDuration) -> Self {
        self.plus(SignedDuration::ZERO.saturating_sub(duration))
    }
}

pub(crate) fn between(from: Timestamp, to: Timestamp) -> String {
    format_duration(to.duration_since(from))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Span {
    pub from: Timestamp,
    pub to: Timestamp,
}

impl Span {
    pub fn new(from: Timestamp, to: Timestamp) -> Self {
        Self { from, to }
    }

    /// One that has not ended if `to` is absent.
    pub fn until(from: Timestamp, to: Option<Timestamp>) -> Self {
        Self::new(from, to.unwrap_or(Timestamp::MAX))
    }

    /// The look-back and look-ahead within which another source may show this moment.
    pub fn around(at: Timestamp) -> Self {
        Self::new(at.minus(SKEW), at.plus(SKEW))
    }

    pub fn instant(at: Timestamp) -> Self {
        Self::new(at, at)
    }

    /// Absent if it has not ended.
    pub fn end(self) -> Option<Timestamp> {
        (self.to < Timestamp::MAX).then_some(self.to)
    }

    pub fn contains(self, at: Timestamp) -> bool {
        self.from <= at && at <= self.to
    }

    pub fn length(self) -> SignedDuration {
        self.to.duration_since(self.from)
    }

    pub fn ending_by(self, limit: Timestamp) -> Self {
        Self::new(self.from, self.to.min(limit))
    }
}

/// Spans in order, with overlapping ones joined and backward ones left out.
#[derive(Clone, Debug, Default)]
pub struct Spans(Vec<Span>);

impl Spans {
    pub fn iter(&self) -> impl Iterator<Item = Span> {
        self.0.iter().copied()
    }

    /// The parts that fall within `window`.
    pub fn within(&self, window: Span) -> impl Iterator<Item = Span> {
        let first = self.0.partition_point(|span| span.to < window.from);
        let touching = self.0[first..].iter().take_while(move |span| span.from <= window.to);
        touching.map(move |span| Span::new(span.from.max(window.from), span.to.min(window.to)))
    }

    pub fn touch(&self, window: Span) -> bool {
        self.within(window).next().is_some()
    }

    pub fn cover(&self, window: Span) -> bool {
        self.within(window).next() == Some(window)
    }

    /// All the time outside these.
    pub fn complement(&self) -> Self {
        let starts = [Timestamp::MIN].into_iter().chain(self.iter().map(|span| span.to));
        let ends = self.iter().map(|span| span.from).chain([Timestamp::MAX]);
        starts
            .zip(ends)
            .filter(|(from, to)| from < to)
            .map(|(from, to)| Span::new(from, to))
            .collect()
    }

    /// The end of the first span that reaches into `window` from after its start.
    pub fn interrupt(&self, window: Span) -> Option<Timestamp> {
        let first = self.0.get(self.0.partition_point(|span| span.to <= window.from))?;
        (first.from <= window.to).then_some(first.to)
    }
}

impl FromIterator<Span> for Spans {
    fn from_iter<I: IntoIterator<Item = Span>>(spans: I) -> Self {
        let mut spans: Vec<_> = spans.into_iter().filter(|span| span.from <= span.to).collect();
        spans.sort_unstable();
        spans.dedup_by(|next, kept| {
            let joins = next.from <= kept.to;
            if joins {
                kept.to = kept.to.max(next.to);
            }
            joins
        });
        Self(spans)
    }
}

impl IntoIterator for Spans {
    type Item = Span;
    type IntoIter = std::vec::IntoIter<Span>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}
