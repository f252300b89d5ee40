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

pub const LINK: Option<&str> = karpenter_docs!("concepts/disruption.md?plain=1#L24-L25");

const SOURCES: &[Source] = &[Source::Claims, Source::Nodes];

pub fn check(history: &IndexedHistory, findings: &mut Findings) {
    history.timelines_with(SOURCES).for_each(|it| check_node(history, it, findings));
}

fn check_node(history: &IndexedHistory, old: &NodeTimeline, findings: &mut Findings) {
    let commands: Vec<_> = history.commands_of(old).collect();
    for (index, command) in commands.iter().enumerate() {
        let next = commands.get(index + 1).map(|next| next.start.at);
        let over = next.or(old.when(Milestone::Deleting)).unwrap_or(Timestamp::MAX);
        let Some(failed) = history.failure_of(command).filter(|failed| failed.at < over) else {
            continue;
        };
        let failure = Failure { history, old, command, failed };
        match (next, old.reached(Milestone::Deleting), old.cause) {
            (None, Some(deleted), Some((Cause::Command, _))) => {
                failure.check_deletion(deleted, findings)
            }
            _ => failure.check_release(next, findings),
        }
    }
}

struct Failure<'a> {
    history: &'a IndexedHistory<'a>,
    old: &'a NodeTimeline<'a>,
    command: &'a Disruption,
    failed: Moment,
}

impl Failure<'_> {
    /// A command whose replacements are ready can go through just as it times out or is killed.
    fn check_deletion(&self, deleted: Moment, findings: &mut Findings) {
        let was_ready = |new: &NodeTimeline| {
            new.when(Milestone::Initialized).is_some_and(|it| it <= deleted.at)
        };
        let old = self.old.node_name();
        let note = self
            .note(format!("The command for {old} failed, and the node was deleted all the same."));
        let mut note = note.cite(deleted);
        if !Span::around(self.failed.at).contains(deleted.at) {
            note = note.doubted_in_a_watch(BY_HAND);
        }
        if deleted.at <= self.failed.at.plus(SKEW)
            && self.history.replacements(self.command).all(was_ready)
        {
            return findings.too_close(note);
        }
        let window = Span::new(self.failed.at, deleted.at.plus(SKEW));
        findings.violated_unless_missed(
            window,
            &[Source::Claims, Source::Nodes, Source::Log],
            note,
        );
    }

    fn check_release(&self, picked_again: Option<Timestamp>, findings: &mut Findings) {
        let (history, old, from) = (self.history, self.old, self.failed.at);
        let has_reason =
            old.claim.spans(|claim| claim.conditions.is_true(Conditions::DISRUPTION_REASON));
        let marked: Spans = old.tainted().into_iter().chain(has_reason).collect();
        let cleared =
            Span::new(from, marked.interrupt(Span::new(from, from.plus(SKEW))).unwrap_or(from));
        let released = cleared.end().into_iter().chain(picked_again).min();
        let done = released.into_iter().chain(old.when(Milestone::Deleting)).min();
        let within = history.limits.reaction.saturating_add(DISRUPTION_POLL);
        let timing =
            history.timing(Work::Disruption, from, within, done, &[&history.unsynced], SOURCES);
        let (name, until) = (old.node_name(), done.unwrap_or(history.end));
        let note = |message| self.note(message).cite(old.node.at(until));
        if timing == Timing::Met && done == released {
            findings.held(note(format!("The command for {name} failed, and the node was spared.")));
        }
        let age = between(from, until);
        findings.unless_met(timing, || {
            note(format!("{name} was still marked for disruption {age} after its command failed."))
        });
    }

    fn note(&self, message: String) -> Note {
        self.old.note(message).with_command(self.history, self.command).cite(self.failed)
    }
}
