//! Chooses which lines of a very long log a history keeps.
//!
//! Lines fall into stories: lives, joined by the commands in which one replaces another. No
//! finding spans two stories, so they can be weighed a batch at a time.

use std::{cmp::Reverse, num::NonZeroU32};

use foldhash::HashMap;
use plumbline_history::{Event, Fact, History, Record};
use string_interner::Symbol;

use super::store::{Name, Row, Store};

/// A log with no more rows than this is kept whole.
const MOST_ROWS: usize = 50_000;
const BATCH_ROWS: usize = 10_000;
const SHOWN_ROWS: usize = 5000;
/// In a story larger than a batch, a line that keeps repeating is kept this often at each end.
const REPEATS_KEPT: u32 = 200;

/// The indices of the rows to keep, in order. The stories of dumped objects are among them.
pub fn sift<W: Ord + Copy>(
    store: &Store,
    dumped: &[Record],
    history_of: impl Fn(&[u32]) -> (History, Vec<Option<u32>>),
    mut weigh: impl FnMut(&History) -> Vec<(usize, W)>,
) -> Vec<u32> {
    let mut rows: Vec<u32> = (0..store.rows.len() as u32).collect();
    if rows.len() <= MOST_ROWS {
        return rows;
    }
    let story_of = Stories::of(store, dumped);
    let story = |row: &u32| story_of[*row as usize];
    rows.sort_unstable_by_key(|row| (story(row), *row));
    let stories = || rows.chunk_by(|one, other| story(one) == story(other));

    let mut weights: Vec<Option<W>> =
        vec![None; story_of.iter().max().map_or(0, |&last| last as usize + 1)];
    let mut unweighed = stories().filter(|rows| story(&rows[0]) != DUMPED).peekable();
    while unweighed.peek().is_some() {
        let (history, origins) = history_of(&gather(store, &mut unweighed, BATCH_ROWS));
        for (record, weight) in weigh(&history) {
            if let Some(Some(row)) = origins.get(record) {
                let heaviest = &mut weights[story(row) as usize];
                *heaviest = Some(weight).max(*heaviest);
            }
        }
    }

    let (pinned, mut ranked): (Vec<_>, Vec<_>) =
        stories().partition(|rows| story(&rows[0]) == DUMPED);
    ranked.sort_unstable_by_key(|rows| Reverse((weights[story(&rows[0]) as usize], rows.last())));
    let mut kept = gather(store, &mut ranked.into_iter(), SHOWN_ROWS);
    kept.extend(gather(store, &mut pinned.into_iter(), usize::MAX));
    kept.sort_unstable();
    kept
}

/// The rows of as many whole stories as it takes to have enough.
fn gather<'a>(
    store: &Store,
    stories: &mut impl Iterator<Item = &'a [u32]>,
    enough: usize,
) -> Vec<u32> {
    let mut rows = Vec::new();
    while rows.len() < enough {
        match stories.next() {
            Some(story) if story.len() > BATCH_ROWS => rows.extend(without_repeats(store, story)),
            Some(story) => rows.extend(story),
            None => break,
        }
    }
    rows.sort_unstable();
    rows
}

fn without_repeats(store: &Store, story: &[u32]) -> Vec<u32> {
    let content = |row: &u32| {
        let row = &store.rows[*row as usize];
        (row.content(), store.link(row).map(|link| &link.candidates))
    };
    let mut counts: HashMap<_, (u32, u32)> = HashMap::default();
    story.iter().for_each(|row| counts.entry(content(row)).or_default().1 += 1);
    let is_near_an_end = |row: &&u32| {
        let (before, left) = counts.entry(content(row)).or_default();
        (*before, *left) = (*before + 1, *left - 1);
        *before <= REPEATS_KEPT || *left < REPEATS_KEPT
    };
    story.iter().filter(is_near_an_end).copied().collect()
}

/// The story of every life that a dump shows too, and that of the lines which name nothing.
const DUMPED: u32 = 0;
const NAMELESS: u32 = 1;

/// A union-find forest of stories.
struct Stories {
    parents: Vec<u32>,
    by_name: Vec<Option<NonZeroU32>>,
    claim_by_node: HashMap<Name, Name>,
}

impl Stories {
    /// The story of each row.
    fn of(store: &Store, dumped: &[Record]) -> Vec<u32> {
        let mut stories = Self {
            parents: vec![DUMPED, NAMELESS],
            by_name: vec![None; store.names.len()],
            claim_by_node: HashMap::default(),
        };
        let mut last_decision = None;
        let mut of_row = Vec::with_capacity(store.rows.len());
        for row in &store.rows {
            let story = stories.add(store, row, last_decision);
            if let Some(Fact::Decided(_)) = store.fact(row) {
                last_decision = Some(story);
            }
            of_row.push(story);
        }
        for name in dumped.iter().filter_map(dumped_name).filter_map(|name| store.names.get(name)) {
            if let Some(story) = stories.by_name[name.to_usize()] {
                stories.unite(DUMPED, story.get());
            }
        }
        of_row.iter_mut().for_each(|story| *story = stories.root(*story));
        of_row
    }

    fn add(&mut self, store: &Store, row: &Row, last_decision: Option<u32>) -> u32 {
        // A Node's name comes back with its address, and then begins another life.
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
        let mut story = last_decision.filter(|_| follows_its_decision);
        for known in
            names.clone().filter_map(|name| self.by_name[name.to_usize()]).collect::<Vec<_>>()
        {
            story = Some(self.unite(story.unwrap_or(known.get()), known.get()));
        }
        let story = story.unwrap_or_else(|| match names.clone().next() {
            Some(_) => self.begin(),
            None => NAMELESS,
        });
        names.for_each(|name| self.by_name[name.to_usize()] = story.try_into().ok());
        story
    }

    fn begin(&mut self) -> u32 {
        let story = self.parents.len() as u32;
        self.parents.push(story);
        story
    }

    fn root(&mut self, mut story: u32) -> u32 {
        while self.parents[story as usize] != story {
            let grandparent = self.parents[self.parents[story as usize] as usize];
            self.parents[story as usize] = grandparent;
            story = grandparent;
        }
        story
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
