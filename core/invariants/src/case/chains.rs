//! Many short lists in one vector, which is written from start to end.

use std::{iter, num::NonZeroUsize};

pub struct Chains<T>(Vec<(T, Chain)>);

/// One list, as the length that the vector had after its last item.
#[derive(Clone, Copy, Default)]
pub struct Chain(Option<NonZeroUsize>);

impl<T> Default for Chains<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Chains<T> {
    pub fn with_capacity(items: usize) -> Self {
        Self(Vec::with_capacity(items))
    }

    pub fn push(&mut self, chain: &mut Chain, item: T) {
        self.0.push((item, *chain));
        *chain = Chain(NonZeroUsize::new(self.0.len()));
    }

    pub fn newest_first(&self, chain: Chain) -> impl Iterator<Item = &T> {
        let last = |chain: Chain| Some(&self.0[chain.0?.get() - 1]);
        iter::successors(last(chain), move |(_, rest)| last(*rest)).map(|(item, _)| item)
    }

    pub fn to_vec(&self, chain: Chain) -> Vec<T>
    where
        T: Copy,
    {
        let mut items = Vec::from_iter(self.newest_first(chain).copied());
        items.reverse();
        items
    }
}
