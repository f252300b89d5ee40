//! Decides when each dumped object was seen.
//!
//! A stated capture time settles it. Otherwise an age does, counted from the object's creation.
//! Failing that, a manifest stands at the latest time in its file, which is a lower bound.

use foldhash::HashMap;
use jiff::{SignedDuration, Timestamp};
use plumbline_history::{Conditions, Event, Kind, Record};

use super::dump::{Dump, Occurrence, Sighting, When};

#[derive(Default)]
pub struct Placed {
    pub records: Vec<Record>,
    /// Some claim, Node or instance may have been seen later than it stands.
    pub clockless: bool,
    /// Ages had to be counted back from this time, for want of any that they relate to.
    pub assumed: Option<Timestamp>,
}

pub struct Clock {
    pub captured: Option<Timestamp>,
    /// For a file that relates to no known time.
    pub fallback: Timestamp,
    /// When the log first tells of each claim's creation or launch.
    pub births: HashMap<String, Timestamp>,
}

impl Clock {
    pub fn place(mut self, mut dumps: Vec<Dump>) -> Placed {
        lend_ages(&mut dumps);
        for sighting in dumps.iter().flat_map(|dump| &dump.sightings) {
            if let Some((name, created)) = claim_name(sighting).zip(created(sighting)) {
                self.births.insert(name.to_owned(), created);
            }
        }
        let mut placed = Placed::default();
        dumps.into_iter().for_each(|dump| self.place_dump(dump, &mut placed));
        placed
    }

    fn place_dump(&self, dump: Dump, placed: &mut Placed) {
        let by_age = dump.sightings.iter().filter_map(|sighting| self.by_age(sighting)).max();
        let capture = self.captured.or(by_age.max(dump.latest));
        let has_ages = dump.sightings.iter().any(|sighting| sighting.age.is_some())
            || dump.events.iter().any(|event| matches!(event.last, When::Ago(_)));
        if has_ages && self.captured.or(by_age).is_none() {
            placed.assumed = Some(capture.unwrap_or(self.fallback));
        }
        let capture = capture.unwrap_or(self.fallback);
        for mut sighting in dump.sightings {
            let at = match (self.captured, sighting.age) {
                (Some(captured), _) => captured,
                (None, Some(_)) if sighting.is_row => capture,
                (None, Some(_)) => self.by_age(&sighting).max(dump.latest).unwrap_or(capture),
                (None, None) => {
                    placed.clockless |= sighting.identity().is_some()
                        || matches!(sighting.object, Event::Instance(_));
                    dump.latest.unwrap_or(capture)
                }
            };
            let (birth, age) = (self.birth(&sighting), sighting.age);
            if let Some((meta, _)) = sighting.parts_mut() {
                meta.created = meta.created.or(birth).or(age.map(|age| at - age));
            }
            placed.records.push(Record { at, event: sighting.object });
        }
        placed.records.extend(dump.events.into_iter().map(|event| event_record(event, capture)));
    }

    /// A Node's name is used again, so its own manifest alone tells when it was created.
    fn birth(&self, sighting: &Sighting) -> Option<Timestamp> {
        created(sighting).or_else(|| self.births.get(claim_name(sighting)?).copied())
    }

    fn by_age(&self, sighting: &Sighting) -> Option<Timestamp> {
        let age = sighting.age?;
        // A claim's first condition is set as soon as it exists, and a fragment has nothing earlier.
        let first_condition = || match &sighting.object {
            Event::Claim(claim) if !sighting.is_row => {
                claim.object().conditions.0.values().filter_map(|condition| condition.since).min()
            }
            _ => None,
        };
        Some(self.birth(sighting).or_else(first_condition)? + age)
    }
}

/// A row that shows a claim in the state of its manifest adds nothing but its age.
fn lend_ages(dumps: &mut [Dump]) {
    let mut ages: HashMap<_, (SignedDuration, bool)> = HashMap::default();
    for row in dumps.iter().flat_map(|dump| &dump.sightings).filter(|sighting| sighting.is_row) {
        ages.extend(state(row).zip(row.age.map(|age| (age, false))));
    }
    for sighting in dumps.iter_mut().flat_map(|dump| &mut dump.sightings) {
        if !sighting.is_row
            && created(sighting).is_some()
            && let Some((age, lent)) = state(sighting).and_then(|state| ages.get_mut(&state))
        {
            sighting.age = sighting.age.max(Some(*age));
            *lent = true;
        }
    }
    let is_lent =
        |row: &Sighting| state(row).and_then(|state| ages.get(&state)).is_some_and(|age| age.1);
    for dump in dumps {
        dump.sightings.retain(|sighting| !(sighting.is_row && is_lent(sighting)));
    }
}

/// As much of a claim as every table shows.
fn state(sighting: &Sighting) -> Option<(String, [bool; 3])> {
    let Event::Claim(change) = &sighting.object else { return None };
    let claim = change.object();
    let shown = [Conditions::LAUNCHED, Conditions::REGISTERED, Conditions::READY];
    Some((claim.meta.name.clone(), shown.map(|kind| claim.conditions.is_true(kind))))
}

pub fn claim_name(sighting: &Sighting) -> Option<&str> {
    let (kind, meta) = sighting.identity()?;
    (kind == Kind::Claim).then_some(&meta.name)
}

fn created(sighting: &Sighting) -> Option<Timestamp> {
    sighting.identity()?.1.created
}

fn event_record(occurrence: Occurrence, capture: Timestamp) -> Record {
    let Occurrence { mut event, last, first_ago } = occurrence;
    let at = match last {
        When::At(at) => at,
        When::Ago(ago) => capture - ago,
    };
    event.first_seen = event.first_seen.or(first_ago.map(|ago| capture - ago));
    Record { at, event: Event::KubeEvent(event.into()) }
}
