//! Chooses which lines of a very long log a history keeps.
//!
//! Lines fall into groups: nodes, joined by the commands in which one replaces another. No
//! finding spans two groups, so they can be weighed a batch at a time.

use std::{cmp::Reverse, num::NonZeroU32};

use foldhash::HashMap;
use plumbline_history::{Event, Fact, History, Record};
use string_interner::Symbol;

use crate::parsed::{Name, Row, Store};

/// A log with no more rows than this is kept whole.
const MOST_ROWS: usize = 50_000;
const BATCH_ROWS: usize = 10_000;
const SHOWN_ROWS: usize = 5000;
/// In a group larger than a batch, a line that keeps repeating is kept this often at each end.
const REPEATS_KEPT: u32 = 200;

/// The indices of the rows to keep, in order. The groups of dumped objects are among them.
pub fn rows_to_keep<W: Ord + Copy>(
    store: &Store,
    dumped: &[Record],
    history_of: impl Fn(&[u32]) -> (History, Vec<Option<u32>>),
    mut weigh: impl FnMut(&History) -> Vec<(usize, W)>,
) -> Vec<u32> {
    let mut rows: Vec<u32> = (0..store.rows.len() as u32).collect();
    if rows.len() <= MOST_ROWS {
        return rows;
    }
    let group_of = RowGroups::of(store, dumped);
    let group = |row: &u32| group_of[*row as usize];
    rows.sort_unstable_by_key(|row| (group(row), *row));
    let groups = || rows.chunk_by(|one, other| group(one) == group(other));

    let mut weights: Vec<Option<W>> =
        vec![None; group_of.iter().max().map_or(0, |&last| last as usize + 1)];
    let mut unweighed = groups().filter(|rows| group(&rows[0]) != DUMPED).peekable();
    while unweighed.peek().is_some() {
        let (history, origins) = history_of(&gather(store, &mut unweighed, BATCH_ROWS));
        for (record, weight) in weigh(&history) {
            if let Some(Some(row)) = origins.get(record) {
                let heaviest = &mut weights[group(row) as usize];
                *heaviest = Some(weight).max(*heaviest);
            }
        }
    }

    let (pinned, mut ranked): (Vec<_>, Vec<_>) =
        groups().partition(|rows| group(&rows[0]) == DUMPED);
    ranked.sort_unstable_by_key(|rows| Reverse((weights[group(&rows[0]) as usize], rows.last())));
    let mut kept = gather(store, &mut ranked.into_iter(), SHOWN_ROWS);
    kept.extend(gather(store, &mut pinned.into_iter(), usize::MAX));
    kept.sort_unstable();
    kept
}

/// The rows of as many whole groups as it takes to have enough.
fn gather<'a>(
    store: &Store,
    groups: &mut impl Iterator<Item = &'a [u32]>,
    enough: usize,
) -> Vec<u32> {
    let mut rows = Vec::new();
    while rows.len() < enough {
        match groups.next() {
            Some(group) if group.len() > BATCH_ROWS => rows.extend(without_repeats(store, group)),
            Some(group) => rows.extend(group),
            None => break,
        }
    }
    rows.sort_unstable();
    rows
}

fn without_repeats(store: &Store, group: &[u32]) -> Vec<u32> {
    let content = |row: &u32| {
        let row = &store.rows[*row as usize];
        (row.content(), store.link(row).map(|link| &link.candidates))
    };
    let mut counts: HashMap<_, (u32, u32)> = HashMap::default();
    group.iter().for_each(|row| counts.entry(content(row)).or_default().1 += 1);
    let is_near_an_end = |row: &&u32| {
        let (before, left) = counts.entry(content(row)).or_default();
        (*before, *left) = (*before + 1, *left - 1);
        *before <= REPEATS_KEPT || *left < REPEATS_KEPT
    };
    group.iter().filter(is_near_an_end).copied().collect()
}

/// The group of every node that a dump shows too, and that of the lines which name nothing.
const DUMPED: u32 = 0;
const NAMELESS: u32 = 1;

/// A union-find forest of groups.
struct RowGroups {
    parents: Vec<u32>,
    by_name: Vec<Option<NonZeroU32>>,
    claim_by_node: HashMap<Name, Name>,
}

impl RowGroups {
    /// The group of each row.
    fn of(store: &Store, dumped: &[Record]) -> Vec<u32> {
        let mut groups = Self {
            parents: vec![DUMPED, NAMELESS],
            by_name: vec![None; store.names.len()],
            claim_by_node: HashMap::default(),
        };
        let mut last_decision = None;
        let mut of_row = Vec::with_capacity(store.rows.len());
        for row in &store.rows {
            let group = groups.add(store, row, last_decision);
            if let Some(Fact::Decided(_)) = store.fact(row) {
                last_decision = Some(group);
            }
            of_row.push(group);
        }
        for name in dumped.iter().filter_map(dumped_name).filter_map(|name| store.names.get(name)) {
            if let Some(group) = groups.by_name[name.to_usize()] {
                groups.unite(DUMPED, group.get());
            }
        }
        of_row.iter_mut().for_each(|group| *group = groups.root(*group));
        of_row
    }

    fn add(&mut self, store: &Store, row: &Row, last_decision: Option<u32>) -> u32 {
        // A Node's name comes back with its address, and then belongs to another node.
        if let Some((node, claim)) = row.node.zip(row.claim)
            && self.claim_by_node.insert(node, claim).is_some_and(|earlier| earlier != claim)
        {
            self.by_name[node.to_usize()] = None;
        }
        let link = store.link(row);
        let candidates = link.iter().flat_map(|link| &link.candidates);
        let names = [row.claim, row.node, row.provider_id, link.and_then(|link| link.id)];
        let names = names
            .into_iter()
            .chain(candidates.flat_map(|&(node, claim)| [Some(node), claim]))
            .flatten();
        let follows_its_decision = match store.fact(row) {
            Some(Fact::Created { replacement } | Fact::Launched { replacement }) => *replacement,
            Some(Fact::CommandFailed { .. } | Fact::CommandSucceeded { .. }) => {
                names.clone().next().is_none()
            }
            _ => false,
        };
        let mut group = last_decision.filter(|_| follows_its_decision);
        for known in
            names.clone().filter_map(|name| self.by_name[name.to_usize()]).collect::<Vec<_>>()
        {
            group = Some(self.unite(group.unwrap_or(known.get()), known.get()));
        }
        let group = group.unwrap_or_else(|| match names.clone().next() {
            Some(_) => self.begin(),
            None => NAMELESS,
        });
        names.for_each(|name| self.by_name[name.to_usize()] = group.try_into().ok());
        group
    }

    fn begin(&mut self) -> u32 {
        let group = self.parents.len() as u32;
        self.parents.push(group);
        group
    }

    fn root(&mut self, mut group: u32) -> u32 {
        while self.parents[group as usize] != group {
            let grandparent = self.parents[self.parents[group as usize] as usize];
            self.parents[group as usize] = grandparent;
            group = grandparent;
        }
        group
    }

    fn unite(&mut self, one: u32, other: u32) -> u32 {
        let (one, other) = (self.root(one), self.root(other));
        self.parents[one.max(other) as usize] = one.min(other);
        one.min(other)
    }
}

/// The name by which the log would know the object.
fn dumped_name(record: &Record) -> Option<String> {
    Some(match &record.event {
        Event::Claim(change) => change.object().meta.name.clone(),
        Event::Node(change) => change.object().meta.name.clone(),
        Event::KubeEvent(event) => event.object.clone(),
        Event::Instance(instance) => format!("aws:///{}/{}", instance.offering.zone, instance.id),
        _ => return None,
    })
}
