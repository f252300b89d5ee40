//! What an invariant has to say, and the rules that decide how strongly it may say it.

use foldhash::HashSet;
use plumbline_history::{Ending, Moment, Source};

use crate::{
    Evidence, Finding, Invariant, NotShown, Verdict,
    advice::Given,
    analysis::{Disruption, IndexedHistory, NodeTimeline, Order, Seen, Timing},
    describe,
    known_bugs::KnownBug,
    time::Span,
};

pub const ASK_FOR_NAMES: &str =
    "Export the log again with its node and nodeclaim columns, and without a filter on them.";
/// For [`Note::doubted_in_a_watch`].
pub const BY_HAND: &str =
    "Someone else may have done that, which the API server's audit log tells.";
const TOO_CLOSE: &str = "The records are too close in time to be sure.";
const UNCERTAIN: &str = "The recording has a gap or a stall there, so this is not certain.";

/// A finding that has no verdict yet.
pub struct Note {
    message: String,
    subjects: Vec<String>,
    records: Vec<usize>,
    bug: Option<&'static KnownBug>,
    /// About the first subject.
    given: Option<Given>,
    doubt: Option<&'static str>,
}

/// Something that points at a record.
pub trait Citation {
    fn record(&self) -> Option<usize>;
}

impl Citation for Moment {
    fn record(&self) -> Option<usize> {
        Some(self.record)
    }
}

impl<T> Citation for Seen<'_, T> {
    fn record(&self) -> Option<usize> {
        Some(self.record)
    }
}

impl<C: Citation> Citation for Option<C> {
    fn record(&self) -> Option<usize> {
        self.as_ref()?.record()
    }
}

impl NodeTimeline<'_> {
    /// A note whose subjects are this claim, its Node and its instance.
    pub(crate) fn note(&self, message: impl Into<String>) -> Note {
        Note::new(message).about(self)
    }
}

impl Note {
    pub fn new(message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            subjects: Vec::new(),
            records: Vec::new(),
            bug: None,
            given: None,
            doubt: None,
        }
    }

    pub fn about(mut self, timeline: &NodeTimeline) -> Self {
        self.given.get_or_insert_with(|| Given::of(timeline));
        self.subjects.extend(timeline.lifecycle.names().map(str::to_owned));
        self
    }

    /// Cites the command's start, and names its replacements.
    pub fn with_command(self, history: &IndexedHistory, command: &Disruption) -> Self {
        history.replacements(command).fold(self, Self::about).cite(command.start)
    }

    pub fn naming(mut self, subject: &str) -> Self {
        self.subjects.push(subject.into());
        self
    }

    pub fn cite(mut self, citation: impl Citation) -> Self {
        self.records.extend(citation.record());
        self
    }

    pub fn adding(mut self, sentence: &str) -> Self {
        self.message.push(' ');
        self.message.push_str(sentence);
        self
    }

    /// Where others act on the cluster too, and nothing shows who did what, this is no proof.
    pub fn doubted_in_a_watch(mut self, why: &'static str) -> Self {
        self.doubt = Some(why);
        self
    }

    /// Names this bug if it `matches` and the release may have it.
    pub fn known_bug(mut self, bug: &'static KnownBug, matches: bool) -> Self {
        self.bug = self.bug.or(matches.then_some(bug));
        self
    }
}

/// What all invariants have said so far.
#[derive(Default)]
pub struct Collected {
    pub findings: Vec<Finding>,
    /// These say only that the run was cut short.
    pub cut_short: Vec<Finding>,
    pub not_shown: Vec<NotShown>,
}

/// The findings of one invariant.
pub struct Findings<'a> {
    history: &'a IndexedHistory<'a>,
    invariant: &'a Invariant,
    findings: Vec<Finding>,
    /// Steps that were not yet due when a live run ended.
    cut_short: Vec<Finding>,
    /// All that held is reported as one finding: the first, with the subjects of all.
    held: Option<(Note, usize)>,
    not_shown: Vec<NotShown>,
}

impl<'a> Findings<'a> {
    pub fn new(history: &'a IndexedHistory<'a>, invariant: &'a Invariant) -> Self {
        Self {
            history,
            invariant,
            findings: Vec::new(),
            cut_short: Vec::new(),
            held: None,
            not_shown: Vec::new(),
        }
    }

    /// The records prove it, with no exception and no tolerance.
    pub fn held(&mut self, note: Note) {
        if self.spans_a_gap(&note) {
            return self.not_shown(note, "A watch was lost meanwhile, so this is not certain.");
        }
        match &mut self.held {
            Some((first, others)) => {
                first.subjects.extend(note.subjects);
                *others += 1;
            }
            None => self.held = Some((note, 0)),
        }
    }

    /// The note tells of a breach, and `excuse` of the exception that covers it.
    pub fn not_shown(&mut self, note: Note, excuse: &str) {
        let finding = self.finding(Verdict::Inconclusive, note.adding(excuse));
        self.not_shown.extend(finding.map(|it| NotShown {
            invariant: it.invariant,
            subjects: it.subjects,
            reason: it.message,
            evidence: it.evidence,
        }));
    }

    /// The note tells of a breach that only the tolerance between sources saves.
    pub fn too_close(&mut self, note: Note) {
        self.not_shown(note, TOO_CLOSE);
    }

    /// A violation that the records cited prove by themselves.
    pub fn violated(&mut self, note: Note) {
        match note.doubt.filter(|_| self.history.is_watch()) {
            Some(why) => self.inconclusive(note.adding(why)),
            None => self.push(Verdict::Violated, note),
        }
    }

    /// A violation that rests on what `sources` did not show during `window`.
    pub fn violated_unless_missed(&mut self, window: Span, sources: &[Source], note: Note) {
        if self.history.end < window.to {
            self.inconclusive(note.adding("The history ends too soon after it to be sure."));
        } else if self.history.clock.is_uncertain(window, sources) {
            self.inconclusive(note.adding(UNCERTAIN));
        } else {
            self.violated(note);
        }
    }

    /// The note tells of something that came too late, in case `order` does not rule that out.
    pub fn out_of_order(&mut self, order: Order, window: Span, sources: &[Source], note: Note) {
        match order {
            Order::Before => {}
            Order::TooClose => self.too_close(note),
            Order::After => self.violated_unless_missed(window, sources, note),
        }
    }

    pub fn inconclusive(&mut self, note: Note) {
        self.push(Verdict::Inconclusive, note);
    }

    /// Something that was not yet due. A scenario that ran to its end was not about that.
    pub fn unfinished(&mut self, note: Note) {
        if self.history.is_watch() {
            if self.history.ending().is_some() {
                self.not_shown(note, "The watch ended before that was late.");
            }
        } else if self.history.is_live() {
            if self.history.ending() != Some(&Ending::Completed) {
                self.cut_short.extend(self.finding(Verdict::Inconclusive, note));
            }
        } else {
            let advice = self.history.advice().to_see_the_rest(note.given.unwrap_or_default());
            self.inconclusive(note.adding(&advice));
        }
    }

    /// Reports a deadline that was not seen to be met, and says nothing of one that was.
    pub fn unless_met(&mut self, timing: Timing, note: impl FnOnce() -> Note) {
        match timing {
            Timing::Met => {}
            Timing::NotYetDue => self.unfinished(note()),
            Timing::Excused => self.not_shown(
                note(),
                "It is late only if the tolerance counts, or the time for which the controller was held up.",
            ),
            Timing::Uncertain => self.inconclusive(note().adding(UNCERTAIN)),
            Timing::Overdue => self.violated(note()),
        }
    }

    pub fn finish(mut self, all: &mut Collected) {
        if let Some((note, others)) = self.held.take() {
            let note = if others > 0 {
                note.adding(&format!("The same goes for {others} more."))
            } else {
                note
            };
            self.push(Verdict::Held, note);
        }
        all.findings.extend(self.findings);
        all.cut_short.extend(self.cut_short);
        all.not_shown.extend(self.not_shown);
    }

    fn spans_a_gap(&self, note: &Note) -> bool {
        const WATCHES: &[Source] = &[Source::Claims, Source::Nodes, Source::Pods];
        let times = note.records.iter().map(|&record| self.history.records[record].at);
        let span = times.clone().min().zip(times.max());
        span.is_some_and(|(from, to)| self.history.clock.has_gap(Span::new(from, to), WATCHES))
    }

    fn push(&mut self, verdict: Verdict, note: Note) {
        self.findings.extend(self.finding(verdict, note));
    }

    /// Nothing if the release of the time had not made this promise yet.
    fn finding(&self, verdict: Verdict, mut note: Note) -> Option<Finding> {
        let evidence = self.evidence(note.records.clone());
        let release =
            self.history.release(evidence.last().map_or(self.history.end, |last| last.at));
        if release.zip(self.invariant.since).is_some_and(|(release, since)| release < since) {
            return None;
        }
        let may_be_a_bug = verdict == Verdict::Violated || !self.history.is_live();
        if let Some(hint) = note.bug.filter(|_| may_be_a_bug).and_then(|bug| bug.hint(release)) {
            note = note.adding(&hint);
        }
        let mut named = HashSet::default();
        note.subjects.retain(|name| !name.is_empty() && named.insert(name.clone()));
        Some(Finding {
            invariant: self.invariant.name.into(),
            topic: self.invariant.topic.into(),
            kind: self.invariant.kind,
            verdict,
            expected: false,
            subjects: note.subjects,
            message: note.message,
            evidence,
        })
    }

    fn evidence(&self, mut records: Vec<usize>) -> Vec<Evidence> {
        records.sort_unstable();
        records.dedup();
        let cite = |index: usize| {
            let record = &self.history.records[index];
            Evidence { at: record.at, record: index, what: describe(record) }
        };
        records.into_iter().map(cite).collect()
    }
}
