//! Decides when each dumped object was seen.
//!
//! A stated capture time settles it. Otherwise an age does, counted from the object's creation.
//! Failing that, a manifest stands at the latest time in its file, which is a lower bound.
//! A watch prints an object again and again, and only its last line is of the time of capture.

use foldhash::{HashMap, HashSet};
use jiff::{SignedDuration, Timestamp};
use plumbline_history::{Conditions, Event, Kind, Record};

use super::watch;
use crate::parsed::{Dump, DumpedEvent, DumpedObject, When};

#[derive(Default)]
pub struct Placed {
    pub records: Vec<Record>,
    /// Some claim, Node or instance may have been seen later than it stands.
    pub clockless: bool,
    /// Ages had to be counted back from this time, for want of any that they relate to.
    pub assumed: Option<Timestamp>,
    /// Those of events were, so that they cannot be set against the times of a log.
    pub has_floating_events: bool,
}

pub struct Clock {
    pub captured: Option<Timestamp>,
    /// For a file that relates to no known time.
    pub fallback: Timestamp,
    /// When the log first tells of each claim's creation or launch.
    pub creation_times: HashMap<String, Timestamp>,
}

impl Clock {
    pub fn place(mut self, mut dumps: Vec<Dump>) -> Placed {
        dumps.iter_mut().for_each(watch::spread);
        copy_ages_from_rows(&mut dumps);
        for dumped in dumps.iter().flat_map(|dump| &dump.objects) {
            if let Some((name, created)) = claim_name(dumped).zip(created(dumped)) {
                self.creation_times.insert(name.to_owned(), created);
            }
        }
        let mut placed = Placed::default();
        let stated = self.captured;
        for dump in dumps {
            self.captured = dump.captured.or(stated);
            self.place_dump(dump, &mut placed);
        }
        placed
    }

    fn place_dump(&self, dump: Dump, placed: &mut Placed) {
        let by_age = |it: &DumpedObject| Some(self.by_age(it)? + it.ago.unwrap_or_default());
        let by_age = dump.objects.iter().filter_map(by_age).max();
        let capture = self.captured.or(by_age.max(dump.latest));
        let has_aged_events = dump.events.iter().any(|event| matches!(event.last, When::Ago(_)));
        let has_ages = has_aged_events || dump.objects.iter().any(|dumped| dumped.age.is_some());
        if has_ages && self.captured.or(by_age).is_none() {
            placed.assumed = Some(capture.unwrap_or(self.fallback));
            placed.has_floating_events |= has_aged_events;
        }
        let capture = capture.unwrap_or(self.fallback);
        let superseded = superseded(&dump);
        for (mut dumped, is_superseded) in dump.objects.into_iter().zip(superseded) {
            let at = match (self.captured, dumped.age) {
                _ if let Some(ago) = dumped.ago => {
                    self.by_age(&dumped).map_or(capture - ago, |at| at.min(capture))
                }
                (_, None) if is_superseded && let Some(latest) = dumped.latest => latest,
                (Some(captured), _) => captured,
                (None, Some(_)) if dumped.is_row => capture,
                (None, Some(_)) => self.by_age(&dumped).max(dump.latest).unwrap_or(capture),
                (None, None) => {
                    placed.clockless |=
                        dumped.identity().is_some() || matches!(dumped.object, Event::Instance(_));
                    dump.latest.unwrap_or(capture)
                }
            };
            let (creation_time, age) = (self.creation_time(&dumped), dumped.age);
            if let Some((meta, _)) = dumped.parts_mut().filter(|(it, _)| it.created.is_none()) {
                meta.created = creation_time.or(age.map(|age| at - age));
                meta.created_is_inferred = meta.created.is_some();
            }
            placed.records.push(Record { at, event: dumped.object });
        }
        placed.records.extend(dump.events.into_iter().map(|event| event_record(event, capture)));
    }

    /// A Node's name is used again, so its own manifest alone tells when it was created.
    fn creation_time(&self, dumped: &DumpedObject) -> Option<Timestamp> {
        created(dumped).or_else(|| self.creation_times.get(claim_name(dumped)?).copied())
    }

    fn by_age(&self, dumped: &DumpedObject) -> Option<Timestamp> {
        let age = dumped.age?;
        // A claim's first condition is set as soon as it exists, and a fragment has nothing earlier.
        let first_condition = || match &dumped.object {
            Event::Claim(claim) if !dumped.is_row => {
                claim.object().conditions.0.values().filter_map(|condition| condition.since).min()
            }
            _ => None,
        };
        Some(self.creation_time(dumped).or_else(first_condition)? + age)
    }
}

/// For each object, whether the file has a later manifest of it.
fn superseded(dump: &Dump) -> Vec<bool> {
    let mut later = HashSet::default();
    let whole = dump.objects.iter().map(|it| it.identity().filter(|(_, it)| !it.uid.is_empty()));
    let mut superseded: Vec<_> = whole
        .rev()
        .map(|it| it.is_some_and(|(_, it)| !later.insert((&it.name, &it.uid))))
        .collect();
    superseded.reverse();
    superseded
}

/// A row that shows a claim in the state of its manifest adds nothing but its age.
fn copy_ages_from_rows(dumps: &mut [Dump]) {
    let mut ages: HashMap<_, (SignedDuration, bool)> = HashMap::default();
    for row in dumps.iter().flat_map(|dump| &dump.objects).filter(|dumped| dumped.is_row) {
        ages.extend(state(row).zip(row.age.map(|age| (age, false))));
    }
    for dumped in dumps.iter_mut().flat_map(|dump| &mut dump.objects) {
        if !dumped.is_row
            && created(dumped).is_some()
            && let Some((age, lent)) = state(dumped).and_then(|state| ages.get_mut(&state))
        {
            dumped.age = dumped.age.max(Some(*age));
            *lent = true;
        }
    }
    let is_lent =
        |row: &DumpedObject| state(row).and_then(|state| ages.get(&state)).is_some_and(|age| age.1);
    for dump in dumps {
        dump.objects.retain(|dumped| !(dumped.is_row && is_lent(dumped)));
    }
}

/// As much of a claim as every table shows.
fn state(dumped: &DumpedObject) -> Option<(String, [bool; 3])> {
    let Event::Claim(change) = &dumped.object else { return None };
    let claim = Some(change.object()).filter(|_| !change.is_gone())?;
    let shown = [Conditions::LAUNCHED, Conditions::REGISTERED, Conditions::READY];
    Some((claim.meta.name.clone(), shown.map(|kind| claim.conditions.is_true(kind))))
}

pub fn claim_name(dumped: &DumpedObject) -> Option<&str> {
    let (kind, meta) = dumped.identity()?;
    (kind == Kind::Claim).then_some(&meta.name)
}

fn created(dumped: &DumpedObject) -> Option<Timestamp> {
    dumped.identity()?.1.created
}

fn event_record(occurrence: DumpedEvent, capture: Timestamp) -> Record {
    let DumpedEvent { mut event, last, first_ago, is_described } = occurrence;
    let at = match last {
        When::At(at) => at,
        When::Ago(ago) => capture - ago,
    };
    event.first_seen = event.first_seen.or(first_ago.map(|ago| capture - ago));
    event.described = (is_described && matches!(last, When::Ago(_))).then_some(capture);
    Record { at, event: Event::KubeEvent(event.into()) }
}
