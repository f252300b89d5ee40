//! Holds log lines in 32 bytes each, so that a gigabyte of log fits in memory.

use std::num::NonZeroU32;

use foldhash::{HashMap, HashSet};
use jiff::Timestamp;
use plumbline_history::{Candidate, Event, Fact, LogDetails, LogLine, Record};
use string_interner::{DefaultStringInterner, DefaultSymbol};

use crate::log::Fields;

/// Past this many distinct texts, a line keeps only the part that it shares with others.
const MOST_TEMPLATES: usize = 10_000;
const LONGEST_KEY: usize = 4096;

/// The time of rows from a file that has no times at all.
pub const NO_TIME: i64 = i64::MAX;

pub type Name = DefaultSymbol;

#[derive(Clone, Copy)]
pub struct Row {
    pub nanoseconds: i64,
    /// Decides between rows of the same time.
    pub order: u32,
    template: u32,
    pub claim: Option<Name>,
    pub node: Option<Name>,
    pub provider_id: Option<Name>,
    command: Option<NonZeroU32>,
}

/// What ties a line to a disruption command.
#[derive(PartialEq, Eq, Hash)]
pub struct CommandLink {
    pub id: Option<Name>,
    reconcile_id: Option<Name>,
    /// Each a Node and its claim.
    pub candidates: Box<[(Name, Option<Name>)]>,
}

#[derive(Default)]
pub struct Store {
    pub rows: Vec<Row>,
    pub names: DefaultStringInterner,
    commands: Vec<CommandLink>,
    /// Lines without their names.
    pub templates: Vec<LogLine>,
    template_of: HashMap<Vec<u8>, u32>,
    /// Some line has lost a part of its text.
    pub shortened: bool,
    /// The rows of [`Self::keep_if_latest`], by claim and Node.
    latest_about: HashMap<[Option<Name>; 2], usize>,
}

pub fn nanoseconds(at: Timestamp) -> i64 {
    at.as_nanosecond() as i64
}

impl Row {
    pub fn at(&self) -> Timestamp {
        Timestamp::from_nanosecond(self.nanoseconds.into()).expect("every i64 is in range")
    }

    /// Equal for rows that say the same about the same objects.
    pub fn content(&self) -> (u32, [Option<Name>; 3]) {
        (self.template, [self.claim, self.node, self.provider_id])
    }
}

impl Store {
    pub fn push(
        &mut self,
        nanoseconds: i64,
        untimed: bool,
        fields: &Fields,
        mut fact: Option<Fact>,
    ) {
        let command = fact.as_mut().and_then(|fact| self.take_link(fields, fact)).map(|link| {
            self.commands.push(link);
            NonZeroU32::new(self.commands.len() as u32).expect("one was just added")
        });
        let row = Row {
            nanoseconds,
            order: self.rows.len() as u32,
            template: self.template(fields, fact, nanoseconds, untimed),
            claim: self.intern(fields.claim_name()),
            node: self.intern(fields.node_name()),
            provider_id: self.intern(fields.provider_id()),
            command,
        };
        self.rows.push(row);
    }

    /// Of the lines that there is no room for, the last about a node shows how long it was there.
    pub fn keep_if_latest(&mut self, nanoseconds: i64, fields: &Fields) {
        let names = [self.intern(fields.claim_name()), self.intern(fields.node_name())];
        if names == [None, None] {
            return;
        }
        let index = *self.latest_about.entry(names).or_insert(self.rows.len());
        match self.rows.get(index) {
            None => self.push(nanoseconds, false, fields, None),
            Some(kept) if kept.nanoseconds < nanoseconds => {
                let template = self.template(fields, None, nanoseconds, false);
                self.rows[index] = Row { nanoseconds, template, ..self.rows[index] };
            }
            Some(_) => {}
        }
    }

    /// Puts the rows in time order, without those that overlapping files repeat.
    pub fn sort(&mut self) {
        let mut rows = std::mem::take(&mut self.rows);
        rows.sort_unstable_by_key(|row| (row.nanoseconds, row.order));
        let (mut now, mut seen) = (None, HashSet::default());
        rows.retain(|row| {
            if now.replace(row.nanoseconds) != Some(row.nanoseconds) {
                seen.clear();
                seen.shrink_to(64);
            }
            seen.insert((row.content(), self.link(row)))
        });
        self.rows = rows;
    }

    pub fn fact(&self, row: &Row) -> Option<&Fact> {
        self.templates[row.template as usize].fact.as_ref()
    }

    pub fn link(&self, row: &Row) -> Option<&CommandLink> {
        row.command.map(|number| &self.commands[number.get() as usize - 1])
    }

    pub fn record(&self, row: &Row) -> Record {
        let text = |name: Option<Name>| self.names.resolve(name?).map(str::to_owned);
        let mut line = LogLine {
            claim: text(row.claim),
            node: text(row.node),
            provider_id: text(row.provider_id),
            ..self.templates[row.template as usize].clone()
        };
        if let Some(link) = self.link(row) {
            line.reconcile_id = text(link.reconcile_id);
            if let Some((id, candidates)) = line.fact.as_mut().and_then(command_parts) {
                *id = text(link.id);
                let named = link.candidates.iter().map(|&(node, claim)| Candidate {
                    node: text(Some(node)).unwrap_or_default(),
                    claim: text(claim),
                });
                if let Some(candidates) = candidates {
                    candidates.extend(named);
                }
            }
        }
        Record { at: row.at(), event: Event::Log(line.into()) }
    }

    fn intern(&mut self, name: Option<&str>) -> Option<Name> {
        name.map(|name| self.names.get_or_intern(name))
    }

    /// Moves the names out of a fact about a command.
    fn take_link(&mut self, fields: &Fields, fact: &mut Fact) -> Option<CommandLink> {
        let pairs = matches!(fact, Fact::Decided(_) | Fact::Created { replacement: true });
        let (id, candidates) = match command_parts(fact) {
            Some((id, candidates)) => (id.take(), candidates.map(std::mem::take)),
            None if pairs && fields.reconcile_id.is_some() => (None, None),
            None => return None,
        };
        let candidates = candidates.unwrap_or_default().into_iter().map(|candidate| {
            (self.names.get_or_intern(candidate.node), self.intern(candidate.claim.as_deref()))
        });
        Some(CommandLink {
            candidates: candidates.collect(),
            id: self.intern(id.as_deref()),
            reconcile_id: self.intern(fields.reconcile_id.as_deref().filter(|_| pairs)),
        })
    }

    fn template(&mut self, fields: &Fields, fact: Option<Fact>, at: i64, untimed: bool) -> u32 {
        let (mut message, mut error) = (fields.message(), fields.error_text());
        let mut details = fields.details(at == NO_TIME);
        let mut key = template_key(untimed, fields, message, error, (&fact, &details));
        if self.templates.len() >= MOST_TEMPLATES && !self.template_of.contains_key(&key) {
            message = message.split(',').next().unwrap_or_default();
            error = error
                .filter(|_| fact == Some(Fact::FinalizerRejected))
                .and_then(|error| error.rsplit(": ").next());
            // Its count and its whole text are among the log's repeats.
            let uncounted = || LogDetails { counts_as: Some(0), ..LogDetails::default() }.into();
            details = fields.may_tell_of_trouble().then(uncounted);
            self.shortened = true;
            key = template_key(untimed, fields, message, error, (&fact, &details));
        }
        *self.template_of.entry(key).or_insert_with(|| {
            self.templates.push(LogLine {
                untimed,
                level: fields.level(),
                message: crate::scrub(message),
                controller: fields.controller().map(crate::scrub),
                error: error.map(crate::scrub),
                fact,
                details,
                ..LogLine::default()
            });
            self.templates.len() as u32 - 1
        })
    }
}

fn template_key(
    untimed: bool,
    fields: &Fields,
    message: &str,
    error: Option<&str>,
    meaning: (&Option<Fact>, &Option<Box<LogDetails>>),
) -> Vec<u8> {
    let mut key = Vec::with_capacity(256);
    key.extend([fields.level() as u8, untimed.into()]);
    serde_json::to_writer(&mut key, &meaning).expect("a fact is plain data");
    for text in [fields.controller(), Some(message), error] {
        key.extend(text.unwrap_or_default().bytes().take(LONGEST_KEY).chain([0]));
    }
    key
}

type CommandParts<'a> = (&'a mut Option<String>, Option<&'a mut Vec<Candidate>>);

fn command_parts(fact: &mut Fact) -> Option<CommandParts<'_>> {
    match fact {
        Fact::Decided(command) => Some((&mut command.id, Some(&mut command.candidates))),
        Fact::CommandFailed { id, candidates } => Some((id, Some(candidates))),
        Fact::CommandSucceeded { id } => Some((id, None)),
        _ => None,
    }
}
