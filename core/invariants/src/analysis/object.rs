//! The states that one object went through.

use std::ops::Deref;

use foldhash::HashMap;
use jiff::Timestamp;
use plumbline_history::Moment;

use crate::time::{Span, Spans};

/// A part of a record, with the record's time and index.
#[derive(Debug)]
pub struct Seen<'h, T> {
    pub at: Timestamp,
    pub record: usize,
    pub value: &'h T,
}

impl<'h, T> Seen<'h, T> {
    pub fn new(moment: Moment, value: &'h T) -> Self {
        Self { at: moment.at, record: moment.record, value }
    }

    pub fn moment(&self) -> Moment {
        Moment { at: self.at, record: self.record }
    }
}

impl<T> Clone for Seen<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Seen<'_, T> {}

impl<T> Deref for Seen<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.value
    }
}

/// Empty for an object that the history does not show.
#[derive(Clone, Debug, Default)]
pub struct ObjectHistory<'h, T> {
    pub states: Vec<Seen<'h, T>>,
    pub gone: Option<Moment>,
}

impl<'h, T> ObjectHistory<'h, T> {
    pub fn first(&self) -> Option<Seen<'h, T>> {
        self.states.first().copied()
    }

    pub fn last(&self) -> Option<Seen<'h, T>> {
        self.states.last().copied()
    }

    pub fn find(&self, test: impl Fn(&T) -> bool) -> Option<Seen<'h, T>> {
        self.states.iter().copied().find(|state| test(state))
    }

    /// The state in which `test` turned true, unless it was true from the first sight.
    pub fn turned(&self, test: impl Fn(&T) -> bool) -> Option<Seen<'h, T>> {
        self.find(test).filter(|state| state.record != self.states[0].record)
    }

    pub fn at(&self, at: Timestamp) -> Option<Seen<'h, T>> {
        self.during(Span::instant(at)).last().copied()
    }

    /// Every state that was current at some time in `window`.
    pub fn during(&self, window: Span) -> &[Seen<'h, T>] {
        if self.gone.is_some_and(|gone| gone.at < window.from) {
            return &[];
        }
        let start = self.states.partition_point(|state| state.at < window.from).saturating_sub(1);
        let end = self.states.partition_point(|state| state.at <= window.to);
        self.states.get(start..end).unwrap_or_default()
    }

    pub fn ever(&self, window: Span, test: impl Fn(&T) -> bool) -> bool {
        self.during(window).iter().any(|state| test(state))
    }

    /// Whether the object existed and passed `test` for the whole of `window`.
    pub fn throughout(&self, window: Span, test: impl Fn(&T) -> bool) -> bool {
        self.first().is_some_and(|first| first.at <= window.from)
            && self.gone.is_none_or(|gone| gone.at > window.to)
            && !self.ever(window, |state| !test(state))
    }

    /// Each state, with the one before it.
    pub fn transitions(&self) -> impl Iterator<Item = (Option<&'h T>, Seen<'h, T>)> {
        let earlier = [None].into_iter().chain(self.states.iter().map(|state| Some(state.value)));
        earlier.zip(self.states.iter().copied())
    }

    pub fn changes<V: PartialEq>(&self, window: Span, value: impl Fn(&T) -> V) -> bool {
        self.during(window).windows(2).any(|pair| value(&pair[0]) != value(&pair[1]))
    }

    /// Each state, with the time for which it was current.
    pub fn periods(&self) -> impl Iterator<Item = (Seen<'h, T>, Span)> {
        let ends = self.states.iter().skip(1).map(|next| Some(next.at));
        let ends = ends.chain([self.gone.map(|gone| gone.at)]);
        self.states.iter().zip(ends).map(|(state, end)| (*state, Span::until(state.at, end)))
    }

    pub fn spans(&self, test: impl Fn(&T) -> bool) -> Spans {
        self.periods().filter(|(state, _)| test(state)).map(|(_, span)| span).collect()
    }
}

/// Objects by name. A name that is used again stands for another object.
#[derive(Debug, Default)]
pub struct ObjectHistories<'h, T> {
    objects: Vec<ObjectHistory<'h, T>>,
    by_name: HashMap<&'h str, Vec<usize>>,
}

impl<'h, T> ObjectHistories<'h, T> {
    pub fn push(&mut self, name: &'h str, state: Seen<'h, T>, gone: bool) {
        let slots = self.by_name.entry(name).or_default();
        let open = slots.last().copied().filter(|&slot| self.objects[slot].gone.is_none());
        let slot = open.unwrap_or_else(|| {
            slots.push(self.objects.len());
            self.objects.push(ObjectHistory { states: Vec::new(), gone: None });
            self.objects.len() - 1
        });
        self.objects[slot].states.push(state);
        self.objects[slot].gone = gone.then(|| state.moment());
    }

    pub fn named(&self, name: &str) -> impl Iterator<Item = &ObjectHistory<'h, T>> {
        self.by_name.get(name).into_iter().flatten().map(|&slot| &self.objects[slot])
    }

    /// The object that had this name at that time, or else the first to have it later.
    pub fn named_at(&self, name: &str, at: Timestamp) -> Option<&ObjectHistory<'h, T>> {
        let slots = self.by_name.get(name)?;
        let later = slots[1..].iter().rfind(|&&slot| self.objects[slot].states[0].at <= at);
        later.or(slots.first()).map(|&slot| &self.objects[slot])
    }

    pub fn iter(&self) -> impl Iterator<Item = &ObjectHistory<'h, T>> {
        self.objects.iter()
    }

    /// The state of each object that existed when this record was made.
    pub fn as_of(&self, record: usize) -> impl Iterator<Item = Seen<'h, T>> {
        let existing =
            self.iter().filter(move |object| object.gone.is_none_or(|gone| gone.record > record));
        existing.filter_map(move |object| {
            object.states.iter().copied().rfind(|state| state.record < record)
        })
    }
}
