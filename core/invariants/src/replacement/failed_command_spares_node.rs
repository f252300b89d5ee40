use crate::prelude::*;

pub const FAILED_COMMAND_SPARES_NODE: Invariant = Invariant {
    name: "failed-command-spares-node",
    topic: super::TOPIC,
    kind: Promise,
    statement: "When a command fails, or is forgotten in a restart, its candidate is not \
                deleted, and loses the taint and `DisruptionReason`.",
    exceptions: &[
        "A new command may pick the node again at once.",
        "A forceful cause may delete it.",
        "Nothing is owed while any claim has no instance.",
    ],
    since: Some(Version::new(0, 33, 0)),
    needs: &[],
};

const SOURCES: &[Source] = &[Source::Claims, Source::Nodes];

pub const CHECKS: &[Check] = &[Check::EachLife(SOURCES, check)];

fn check(case: &Case, old: &Life, notes: &mut Notes) {
    let commands: Vec<_> = case.commands_of(old).collect();
    for (index, command) in commands.iter().enumerate() {
        let next = commands.get(index + 1).map(|next| next.start.at);
        let over = next.or(old.when(Milestone::Deleting)).unwrap_or(Timestamp::MAX);
        let Some(failed) = case.failure_of(command).filter(|failed| failed.at < over) else {
            continue;
        };
        let failure = Failure { case, old, command, failed };
        match (next, old.reached(Milestone::Deleting), case.cause_of(old)) {
            (None, Some(deleted), Some((Cause::Command, _))) => {
                failure.judge_deletion(deleted, notes)
            }
            _ => failure.judge_release(next, notes),
        }
    }
}

struct Failure<'a> {
    case: &'a Case<'a>,
    old: &'a Life<'a>,
    command: &'a Disruption,
    failed: Moment,
}

impl Failure<'_> {
    /// A command whose replacements are ready can go through just as it times out or is killed.
    fn judge_deletion(&self, deleted: Moment, notes: &mut Notes) {
        let was_ready =
            |new: &Life| new.when(Milestone::Initialized).is_some_and(|it| it <= deleted.at);
        if deleted.at > self.failed.at.plus(SKEW)
            || !self.case.replacements(self.command).all(was_ready)
        {
            let old = self.old.node_name();
            let note = self.note(format!(
                "The command for {old} failed, and the node was deleted all the same."
            ));
            let window = Span::new(self.failed.at, deleted.at.plus(SKEW));
            notes.violated_unless_missed(
                window,
                &[Source::Claims, Source::Nodes, Source::Log],
                note.cite(deleted),
            );
        }
    }

    fn judge_release(&self, picked_again: Option<Timestamp>, notes: &mut Notes) {
        let (case, old, from) = (self.case, self.old, self.failed.at);
        let has_reason =
            old.claim.spans(|claim| claim.conditions.is_true(Conditions::DISRUPTION_REASON));
        let marked: Spans = old.tainted().into_iter().chain(has_reason).collect();
        let cleared =
            Span::new(from, marked.interrupt(Span::new(from, from.plus(SKEW))).unwrap_or(from));
        let released = cleared.end().into_iter().chain(picked_again).min();
        let done = released.into_iter().chain(old.when(Milestone::Deleting)).min();
        let within = case.limits().reaction.saturating_add(DISRUPTION_POLL);
        let timing = case.clock.timing(&Duty {
            from,
            within,
            done,
            seen_until: case.end,
            waits: &[case.unsynced()],
            sources: SOURCES,
        });
        let (name, until) = (old.node_name(), done.unwrap_or(case.end));
        let note = |message| self.note(message).cite(old.node.at(until));
        if timing == Timing::Kept && done == released {
            notes.held(note(format!("The command for {name} failed, and the node was spared.")));
        }
        let age = between(from, until);
        notes.unless_kept(timing, || {
            note(format!("{name} was still marked for disruption {age} after its command failed."))
        });
    }

    fn note(&self, message: String) -> Note {
        Note::on(self.old, message).with_command(self.case, self.command).cite(self.failed)
    }
}
