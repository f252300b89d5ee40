//! Most of an object stays the same from one record to the next. Holding those parts once is what
//! lets the history of a large fleet fit in memory.

use std::{
    collections::BTreeMap,
    hash::Hash,
    ops::{Deref, DerefMut},
    sync::Arc,
};

use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use crate::{Change, Condition, Event, Meta, Owner, Placement, Taint};

/// Labels, annotations and the like.
pub type TextMap = Shared<BTreeMap<String, String>>;

/// A value that is copied only when it is changed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Shared<T>(Arc<T>);

impl<T> Shared<T> {
    pub fn new(value: T) -> Self {
        Self(Arc::new(value))
    }
}

impl<T> Deref for Shared<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: Clone> DerefMut for Shared<T> {
    fn deref_mut(&mut self) -> &mut T {
        Arc::make_mut(&mut self.0)
    }
}

impl<Item, T: FromIterator<Item>> FromIterator<Item> for Shared<T> {
    fn from_iter<I: IntoIterator<Item = Item>>(items: I) -> Self {
        Self::new(T::from_iter(items))
    }
}

impl<Item, T: FromIterator<Item>, const N: usize> From<[Item; N]> for Shared<T> {
    fn from(items: [Item; N]) -> Self {
        Self::from_iter(items)
    }
}

/// Remembers the parts of the events that it has seen.
#[derive(Default)]
pub struct Interner {
    maps: HashSet<TextMap>,
    finalizers: HashSet<Shared<Vec<String>>>,
    taints: HashSet<Shared<Vec<Taint>>>,
    owners: HashSet<Shared<Vec<Owner>>>,
    conditions: HashSet<Shared<BTreeMap<String, Condition>>>,
    resources: HashSet<Shared<BTreeMap<String, u64>>>,
    placements: HashSet<Shared<Placement>>,
}

impl Interner {
    /// The event stays equal to what it was.
    pub fn apply(&mut self, event: &mut Event) {
        match event {
            Event::Claim(change) => {
                let claim = object_mut(change);
                self.meta(&mut claim.meta);
                intern(&mut self.maps, &mut claim.requests);
                intern(&mut self.resources, &mut claim.capacity.0);
                intern(&mut self.resources, &mut claim.allocatable.0);
                intern(&mut self.conditions, &mut claim.conditions.0);
            }
            Event::Node(change) => {
                let node = object_mut(change);
                self.meta(&mut node.meta);
                intern(&mut self.taints, &mut node.taints);
                intern(&mut self.conditions, &mut node.conditions.0);
            }
            Event::Pod(change) => {
                let pod = object_mut(change);
                self.meta(&mut pod.meta);
                pod.placement.iter_mut().for_each(|it| intern(&mut self.placements, it));
            }
            _ => {}
        }
    }

    fn meta(&mut self, meta: &mut Meta) {
        intern(&mut self.maps, &mut meta.labels);
        intern(&mut self.maps, &mut meta.annotations);
        intern(&mut self.finalizers, &mut meta.finalizers);
        intern(&mut self.owners, &mut meta.owners);
    }
}

fn object_mut<T: Clone>(change: &mut Change<T>) -> &mut T {
    let (Change::Seen(object) | Change::Gone(object)) = change;
    Arc::make_mut(object)
}

fn intern<T: Clone + Eq + Hash>(known: &mut HashSet<Shared<T>>, value: &mut Shared<T>) {
    // Before the set grows it drops what no record uses any more, since a watch need never end.
    if known.len() == known.capacity() {
        known.retain(|it| Arc::strong_count(&it.0) > 1);
        known.reserve(known.len());
    }
    match known.get(value) {
        Some(earlier) => *value = earlier.clone(),
        None => drop(known.insert(value.clone())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Pod;

    #[test]
    fn values_that_no_record_holds_are_forgotten() {
        let mut known = HashSet::default();
        (0..10_000).for_each(|value| intern(&mut known, &mut Shared::new(value)));
        assert!(known.len() < 10, "{}", known.len());
    }

    #[test]
    fn equal_labels_are_held_once_and_a_change_reaches_only_its_own_record() {
        let mut interner = Interner::default();
        let mut labels_of = |app: &str| {
            let labels = [("app".to_owned(), app.to_owned())].into();
            let pod = Pod { meta: Meta { labels, ..Meta::default() }, ..Pod::default() };
            let mut event = Event::Pod(Change::seen(pod.clone()));
            interner.apply(&mut event);
            let Event::Pod(change) = event else { unreachable!() };
            assert_eq!(**change.object(), pod);
            change.object().meta.labels.clone()
        };
        let (first, _, mut second) = (labels_of("web"), labels_of("db"), labels_of("web"));
        assert!(Arc::ptr_eq(&first.0, &second.0));
        second.clear();
        assert_eq!(first.len(), 1);
    }
}
