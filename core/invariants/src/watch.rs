//! Judges a watch part by part, and joins what the parts say into one judgement.

use std::collections::BTreeSet;

use plumbline_history::parts::Part;

use crate::{
    Evidence, Finding, Judgement, NotShown, Verdict, controller::CONTROLLER_STAYS_UP, prelude::*,
};

/// A part lacks what came just before and after it, so its neighbours speak for its edges.
const BLIND_START: SignedDuration = mins(5);
const BLIND_END: SignedDuration = mins(1);
/// Of one invariant and one verdict.
const MOST_FINDINGS: usize = 500;

/// What the parts so far have said.
#[derive(Default)]
pub struct WatchJudge {
    findings: Vec<Finding>,
    not_shown: Vec<NotShown>,
    /// The invariants that had more to say than is kept.
    overflowed: BTreeSet<String>,
    blind_spot: Option<String>,
}

impl WatchJudge {
    /// Takes a part that another follows. `history` is that of the part.
    pub fn add(&mut self, part: &Part, history: &IndexedHistory) {
        self.take(part, history, history.end.minus(BLIND_END));
    }

    pub fn finish(mut self, last: &Part, history: &IndexedHistory) -> Judgement {
        self.take(last, history, Timestamp::MAX);
        let whole = |invariant: String, reason: String| NotShown {
            invariant,
            subjects: Vec::new(),
            reason,
            evidence: Vec::new(),
        };
        let more = format!("Only the first {MOST_FINDINGS} cases of each verdict are listed.");
        self.not_shown.extend(self.overflowed.into_iter().map(|it| whole(it, more.clone())));
        if !history.covers(&[Source::Log]) {
            let reason = "The controller's pods and their log were not followed.";
            self.not_shown.push(whole(CONTROLLER_STAYS_UP.name.into(), reason.into()));
        }
        let all =
            Collected { findings: self.findings, not_shown: self.not_shown, cut_short: Vec::new() };
        history.roll_up(all, self.blind_spot)
    }

    /// What one part has found so far, for showing as it arises.
    pub fn findings_so_far(part: &Part, history: &IndexedHistory) -> Vec<Finding> {
        let mut judge = Self::default();
        judge.take(part, history, Timestamp::MAX);
        judge.findings
    }

    fn take(&mut self, part: &Part, history: &IndexedHistory, until: Timestamp) {
        let from = if part.is_first() { Timestamp::MIN } else { part.start().plus(BLIND_START) };
        let sight = Span::new(from, until);
        let Collected { findings, not_shown, .. } = history.collect();
        let (held, failed) = findings.into_iter().partition(|it| it.verdict == Verdict::Held);
        join(&mut self.findings, failed, part, sight, &mut self.overflowed);
        join(&mut self.not_shown, not_shown, part, sight, &mut self.overflowed);
        for mut finding in held {
            renumber(&mut finding.evidence, part);
            self.findings
                .retain(|it| it.verdict != Verdict::Held || it.invariant != finding.invariant);
            self.findings.push(finding);
        }
        self.blind_spot = self.blind_spot.take().or_else(|| blind_spot(history));
    }
}

/// Why a watch cannot vouch for the cluster, whatever it found.
fn blind_spot(history: &IndexedHistory) -> Option<String> {
    let unread = &history.header.unread;
    if !unread.is_empty() {
        return Some(format!("not all could be judged: {}", unread.join("; ")));
    }
    history.all.outages.iter().rev().find_map(|outage| {
        let (what, length) = match *outage.value {
            Event::Gap { source, since } => {
                (format!("{source:?}"), outage.at.duration_since(since))
            }
            Event::Stall(length) => ("the cluster".into(), length),
            _ => return None,
        };
        let (until, text) = (outage.at, format_duration(length));
        (length > history.limits.reaction)
            .then(|| format!("{what} went unrecorded for {text}, until {until:.0}"))
    })
}

/// A finding, or something that was not shown.
trait Entry {
    /// Entries that differ in this are about different things.
    fn about(&self) -> (&String, Option<&String>);
    fn verdict(&self) -> Option<Verdict>;
    fn evidence(&mut self) -> &mut Vec<Evidence>;
}

impl Entry for Finding {
    fn about(&self) -> (&String, Option<&String>) {
        (&self.invariant, self.subjects.first())
    }

    fn verdict(&self) -> Option<Verdict> {
        Some(self.verdict)
    }

    fn evidence(&mut self) -> &mut Vec<Evidence> {
        &mut self.evidence
    }
}

impl Entry for NotShown {
    fn about(&self) -> (&String, Option<&String>) {
        (&self.invariant, self.subjects.first())
    }

    fn verdict(&self) -> Option<Verdict> {
        None
    }

    fn evidence(&mut self) -> &mut Vec<Evidence> {
        &mut self.evidence
    }
}

/// A violation counts wherever it is seen. Of two accounts of one case, the worse stays, and else
/// the later if it saw the case from its beginning.
fn join<E: Entry>(
    kept: &mut Vec<E>,
    new: Vec<E>,
    part: &Part,
    sight: Span,
    overflowed: &mut BTreeSet<String>,
) {
    let earlier = kept.len();
    for mut entry in new {
        let is_in_sight = entry.evidence().last().is_none_or(|last| sight.contains(last.at));
        if !is_in_sight && entry.verdict() != Some(Verdict::Violated) {
            continue;
        }
        let began_earlier = entry.evidence().first().is_none_or(|it| part.is_carried(it.record));
        let cited = renumber(entry.evidence(), part);
        let same = kept[..earlier].iter_mut().rev().find_map(|old| {
            let is_same = old.verdict() != Some(Verdict::Held)
                && old.about() == entry.about()
                && (began_earlier || old.evidence().iter().any(|it| cited.contains(&it.record)));
            is_same.then_some(old)
        });
        if let Some(old) = same {
            if entry.verdict() > old.verdict() || entry.verdict() == old.verdict() && !began_earlier
            {
                *old = entry;
            }
            continue;
        }
        let is_alike = |it: &&E| it.verdict() == entry.verdict() && it.about().0 == entry.about().0;
        if kept.iter().filter(is_alike).count() < MOST_FINDINGS {
            kept.push(entry);
        } else {
            overflowed.insert(entry.about().0.clone());
        }
    }
}

/// Makes the evidence point into the whole history, and gives the records that it cites there.
fn renumber(evidence: &mut [Evidence], part: &Part) -> Vec<usize> {
    evidence.iter_mut().for_each(|it| it.record = part.origin(it.record));
    evidence.iter().map(|it| it.record).collect()
}

/// For a watch that is in memory whole.
pub(crate) fn judge(history: &History) -> Judgement {
    let (mut judge, mut part) = (WatchJudge::default(), Part::first(history.header.clone()));
    for record in &history.records {
        if let Some(full) = part.push(record.clone()) {
            judge.add(&full, &IndexedHistory::of(&full.history));
        }
    }
    judge.finish(&part, &IndexedHistory::of(&part.history))
}
