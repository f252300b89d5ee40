//! What the log, the events and the conditions complain of, all in one shape.

use std::cell::Cell;

use jiff::Timestamp;
use plumbline_history::*;
use plumbline_invariants::analysis::IndexedHistory;

use crate::text::{between, value_of, word_after};

/// What stands for the name of an object that was pasted without it.
const UNNAMED: &str = "(unnamed)";

#[derive(Clone, Copy)]
pub enum Origin<'h> {
    Line(&'h LogLine),
    Event(&'h KubeEvent),
    /// One that is not as it should be, with its type.
    Condition(&'h str, &'h Condition),
    /// The end of the controller's process.
    Exit,
}

pub struct Symptom<'h> {
    pub origin: Origin<'h>,
    pub moment: Moment,
    /// Since when it says that this has been so.
    pub since: Timestamp,
    pub timeless: bool,
    pub count: usize,
    /// The message and its error, or the reason and its message.
    pub text: String,
    pub claim: Option<&'h str>,
    pub node: Option<&'h str>,
    pub pod: Option<&'h str>,
    pub pool: Option<&'h str>,
    pub class: Option<&'h str>,
    /// Some kind has made a trouble of it, or found it routine.
    pub understood: Cell<bool>,
}

/// In time order.
pub fn all<'h>(history: &IndexedHistory<'h>) -> Vec<Symptom<'h>> {
    let mut all = Vec::new();
    for (record, Record { at, event }) in history.records.iter().enumerate() {
        let moment = Moment { at: *at, record };
        match event {
            Event::Log(line) => all.extend(of_line(line, moment)),
            Event::KubeEvent(event) => all.extend(of_event(event, moment)),
            Event::NodeClass(Change::Seen(it)) if it.meta.deleting.is_none() => {
                let failing = conditions(&it.conditions, moment, |_| true);
                all.extend(failing.map(|each| Symptom { class: named(&it.meta.name), ..each }));
            }
            Event::Pool(Change::Seen(it)) if it.meta.deleting.is_none() => {
                let bears_on_readiness = |kind: &str| kind != "NodeRegistrationHealthy";
                let failing = conditions(&it.conditions, moment, bears_on_readiness);
                all.extend(failing.map(|each| Symptom { pool: named(&it.meta.name), ..each }));
            }
            Event::Claim(Change::Seen(it)) => all.extend(of_claim(it, moment)),
            Event::Controller(ControllerEvent::Crashed { replica, status }) => {
                all.push(Symptom::new(Origin::Exit, moment, replica, status));
            }
            _ => {}
        }
    }
    all
}

fn of_line(line: &LogLine, moment: Moment) -> Option<Symptom<'_>> {
    let details = line.details.as_deref();
    let count = details.and_then(|it| it.counts_as).unwrap_or(1);
    let is_wanted = matches!(line.fact, Some(Fact::Drifted | Fact::OutOfSync))
        || may_tell_of_trouble(line.level, &line.message);
    if count == 0 || !is_wanted {
        return None;
    }
    let error = line.error.as_deref().unwrap_or_default();
    let waited = details.and_then(|it| moment.at.checked_sub(it.waited?.abs()).ok());
    let detail = |field: fn(&LogDetails) -> &Option<String>| field(details?).as_deref();
    let object = detail(|it| &it.object);
    let is_node = |name: &&str| name.contains('.');
    Some(Symptom {
        since: waited.unwrap_or(moment.at),
        timeless: details.is_some_and(|it| it.timeless),
        count,
        claim: line.claim.as_deref().or(object.filter(|it| !is_node(it))),
        node: line.node.as_deref().or(object.filter(is_node)),
        pod: detail(|it| &it.pod),
        pool: detail(|it| &it.pool)
            .or_else(|| value_of(error, "NodePool"))
            .or_else(|| word_after(&line.message, "listing instance types for ")),
        class: detail(|it| &it.node_class).or_else(|| class_in(error)),
        ..Symptom::new(Origin::Line(line), moment, &line.message, error)
    })
}

fn of_event(event: &KubeEvent, moment: Moment) -> Option<Symptom<'_>> {
    let is_wanted = event.warning
        || event.reason.ends_with("Blocked")
        || ["Unconsolidatable", "DisruptionTerminating"].contains(&event.reason.as_str())
        || event.message.starts_with("Status condition transitioned");
    let of = |kind| named(&event.object).filter(|_| event.kind == Some(kind));
    is_wanted.then(|| Symptom {
        since: event.first_seen.map_or(moment.at, |first| first.min(moment.at)),
        claim: of(Kind::Claim).or_else(|| {
            between(&event.message, "NodeClaim ", " event: ").filter(|it| !it.contains(' '))
        }),
        node: of(Kind::Node),
        pod: of(Kind::Pod),
        pool: of(Kind::Pool),
        class: of(Kind::NodeClass).or_else(|| class_in(&event.message)),
        ..Symptom::new(Origin::Event(event), moment, &event.reason, &event.message)
    })
}

fn of_claim(claim: &Claim, moment: Moment) -> impl Iterator<Item = Symptom<'_>> {
    let wanted = [(Conditions::LAUNCHED, false), (Conditions::DRIFTED, true)];
    wanted.into_iter().filter_map(move |(kind, when_true)| {
        let condition = claim.conditions.get(kind)?;
        ((condition.status == Status::True) == when_true).then(|| Symptom {
            claim: named(&claim.meta.name),
            pool: claim.meta.pool(),
            class: claim.node_class.as_deref(),
            ..of_condition(kind, condition, moment)
        })
    })
}

/// Those that are not True, unless the object is Ready all the same.
fn conditions(
    conditions: &Conditions,
    moment: Moment,
    is_wanted: fn(&str) -> bool,
) -> impl Iterator<Item = Symptom<'_>> {
    let is_ready = conditions.is_true(Conditions::READY);
    (conditions.0.iter())
        .filter(move |(kind, it)| !is_ready && it.status != Status::True && is_wanted(kind))
        .map(move |(kind, condition)| of_condition(kind, condition, moment))
}

fn of_condition<'h>(kind: &'h str, condition: &'h Condition, moment: Moment) -> Symptom<'h> {
    let origin = Origin::Condition(kind, condition);
    Symptom {
        since: condition.since.map_or(moment.at, |since| since.min(moment.at)),
        ..Symptom::new(origin, moment, &condition.reason, &condition.message)
    }
}

fn named(name: &str) -> Option<&str> {
    (!name.is_empty() && !name.starts_with(UNNAMED)).then_some(name)
}

fn class_in(error: &str) -> Option<&str> {
    between(error, "NodeClass.karpenter.k8s.aws \"", "\"")
        .or_else(|| between(error, "EC2NodeClass \"", "\""))
}

/// A claim's name is its pool's and five characters.
pub fn pool_of_claim(claim: &str) -> Option<&str> {
    claim.rsplit_once('-').filter(|(_, suffix)| suffix.len() == 5).map(|(pool, _)| pool)
}

impl<'h> Symptom<'h> {
    fn new(origin: Origin<'h>, moment: Moment, head: &str, rest: &str) -> Self {
        let parts: Vec<_> = [head, rest].into_iter().filter(|part| !part.is_empty()).collect();
        Self {
            origin,
            moment,
            since: moment.at,
            timeless: false,
            count: 1,
            text: parts.join(": "),
            claim: None,
            node: None,
            pod: None,
            pool: None,
            class: None,
            understood: Cell::new(false),
        }
    }

    pub fn at(&self) -> Timestamp {
        self.moment.at
    }

    pub fn says(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.text.contains(phrase))
    }

    pub fn line(&self) -> Option<&'h LogLine> {
        match self.origin {
            Origin::Line(line) => Some(line),
            _ => None,
        }
    }

    pub fn event(&self) -> Option<&'h KubeEvent> {
        match self.origin {
            Origin::Event(event) => Some(event),
            _ => None,
        }
    }

    pub fn details(&self) -> Option<&'h LogDetails> {
        self.line()?.details.as_deref()
    }

    pub fn is_error_line(&self) -> bool {
        self.line().is_some_and(|line| line.level == Level::Error)
    }

    /// The pool that it names, or else that of its claim.
    pub fn any_pool(&self) -> Option<&'h str> {
        self.pool.or_else(|| pool_of_claim(self.claim?))
    }

    pub fn names(&self) -> impl Iterator<Item = &'h str> + use<'h> {
        [self.pod, self.claim, self.node, self.class, self.pool].into_iter().flatten()
    }
}
