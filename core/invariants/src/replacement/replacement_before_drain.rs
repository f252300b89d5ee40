use crate::prelude::*;

pub const REPLACEMENT_BEFORE_DRAIN: Invariant = Invariant {
    name: "replacement-before-drain",
    topic: super::TOPIC,
    kind: Promise,
    statement: "A command that replaces nodes deletes none of them until each replacement has \
                been Initialized.",
    exceptions: &[
        "A forceful cause, such as an interruption, expiry or a delete by hand, waits for \
         nothing.",
        "A later command may delete the node outright, if its pods fit elsewhere.",
        "A replacement may stop being healthy once it has been Initialized.",
    ],
    since: None,
    needs: &[],
};

pub const LINK: Option<&str> = karpenter_docs!("concepts/disruption.md?plain=1#L23-L26");

pub fn check(history: &IndexedHistory, findings: &mut Findings) {
    history.timelines.iter().for_each(|it| check_node(history, it, findings));
    check_nameless_lines(history, findings);
}

fn check_node(history: &IndexedHistory, old: &NodeTimeline, findings: &mut Findings) {
    let Some(latest) = history.commands_of(old).last() else { return };
    let replacing = history.commands_of(old).rfind(|command| command.required > 0);
    match (old.reached(Milestone::Deleting), old.cause) {
        (Some(deleted), Some((Cause::Command, _))) => {
            let replacement =
                Replacement { history, old, command: replacing.unwrap_or(latest), deleted };
            // A plain delete is believed, unless its pods are known to have had nowhere to go.
            let is_bound =
                latest.required > 0 || replacing.and(nowhere_to_reschedule(old, latest)).is_some();
            match replacement.in_order() {
                Some(note)
                    if history
                        .replacements(replacement.command)
                        .all(|new| replacement.came_first(new)) =>
                {
                    findings.held(note)
                }
                Some(note) => findings.not_shown(
                    note,
                    "Another was not, and commands that began together do not say which was whose.",
                ),
                None if is_bound => replacement.out_of_order(findings),
                None => replacement.last_node_deleted(latest, findings),
            }
        }
        (Some(deleted), Some((cause, evidence))) if history.is_live() => {
            let replacement = Replacement { history, old, command: latest, deleted };
            let is_in_force =
                latest.start < deleted && history.failure_of(latest).is_none_or(|it| it > deleted);
            if is_in_force && latest.required > 0 && replacement.in_order().is_none() {
                let message = format!(
                    "{} was deleted before its replacement was initialized.",
                    old.node_name()
                );
                let excuse = format!("It was deleted {cause}, which waits for nothing.");
                findings.not_shown(replacement.note(message).cite(evidence), &excuse);
            }
        }
        (None, _) if !history.is_live() && latest.required > 0 && latest.failed.is_none() => {
            let node = old.node_name();
            let message =
                format!("A replacement of {node} began, and the log does not show its drain.");
            findings.unfinished(old.note(message).with_command(history, latest));
        }
        _ => {}
    }
}

fn check_nameless_lines(history: &IndexedHistory, findings: &mut Findings) {
    let mut drains =
        history.all.lines.iter().filter(|line| line.fact == Some(Fact::TerminationStarted));
    if let Some(line) = drains.find(|line| names_no_node(line)) {
        let note = Note::new("A node was drained, but the line does not say which.");
        findings.inconclusive(note.adding(ASK_FOR_NAMES).cite(*line));
    }
}

fn nowhere_to_reschedule(old: &NodeTimeline, command: &Disruption) -> Option<Moment> {
    let mut lines = old.lines.iter().filter(|line| line.fact == Some(Fact::NowhereToReschedule));
    let line = lines.find(|line| Span::around(command.start.at).contains(line.at))?;
    (command.required == 0).then_some(line.moment())
}

/// A node that a command deleted in favour of others.
struct Replacement<'a> {
    history: &'a IndexedHistory<'a>,
    old: &'a NodeTimeline<'a>,
    command: &'a Disruption,
    deleted: Moment,
}

impl Replacement<'_> {
    fn in_order(&self) -> Option<Note> {
        let Self { history, old, command, deleted } = *self;
        let (ready, unready): (Vec<_>, Vec<_>) =
            history.replacements(command).partition(|new| self.came_first(new));
        let enough =
            ready.len() >= command.required && (unready.is_empty() || command.shares_replacements);
        let initialized =
            ready.iter().filter_map(|new| Some((new.reached(Milestone::Initialized)?, new.name())));
        let (initialized, new) = initialized.max().filter(|_| enough)?;
        let (lead, old) = (figure("", history.elapsed(initialized, deleted), ""), old.node_name());
        let message = format!("{new} was initialized{lead} before the deletion of {old} began.");
        Some(self.note(message).cite(initialized))
    }

    fn out_of_order(&self, findings: &mut Findings) {
        match self.history.replacements(self.command).find(|new| !self.came_first(new)) {
            Some(new) => self.too_early(new, findings),
            None => self.unreplaced(findings),
        }
    }

    /// Pods cannot fit elsewhere if no other node is initialized.
    fn last_node_deleted(&self, delete: &Disruption, findings: &mut Findings) {
        let Self { history, old, .. } = *self;
        let window = history.as_read_at(delete.start.at);
        let until_picked = window.ending_by(delete.start.at);
        let needs_room = |pod: &&BoundPod| {
            pod.occupies(until_picked)
                && !Spans::from_iter(pod.may_refuse_eviction(history)).touch(window)
        };
        let Some(pod) = old.pods.iter().find(needs_room).filter(|_| history.is_live()) else {
            return;
        };
        let takes_pods = |node: &Node| {
            node.meta.pool().is_none() || node.meta.label(keys::INITIALIZED).is_some()
        };
        let is_other = |node: &Node| node.meta.name != old.node_name();
        let mut nodes = history.all.nodes.iter();
        if !nodes.any(|node| node.ever(window, |it| is_other(it) && takes_pods(it))) {
            let (node, pod) = (old.node_name(), pod.name());
            let note =
                self.note(format!("{node} was deleted while no other node could take {pod}."));
            let note = note.naming(pod).cite(delete.start);
            findings.violated_unless_missed(window, &[Source::Nodes, Source::Pods], note);
        }
    }

    /// Two claims come through one watch, so their order is exact.
    fn came_first(&self, new: &NodeTimeline) -> bool {
        let Some(initialized) = new.reached(Milestone::Initialized) else { return false };
        if !self.history.is_live() {
            // Lines without times have only their order.
            return match self.history.is_untimed(initialized) {
                true => initialized <= self.deleted,
                false => initialized.at <= self.deleted.at,
            };
        }
        initialized.at <= self.deleted.at.plus(SKEW)
            && self.old.claim_deleted().is_none_or(|claim| initialized.record < claim.record)
    }

    fn too_early(&self, new: &NodeTimeline, findings: &mut Findings) {
        let initialized = new.reached(Milestone::Initialized);
        let lead =
            figure("", initialized.and_then(|it| self.history.elapsed(self.deleted, it)), "");
        let seen =
            if initialized.is_none() && !self.history.is_live() { "seen to be " } else { "" };
        let (old, name) = (self.old.node_name(), new.name());
        let note = self.note(format!(
            "The deletion of {old} began{lead} before its replacement {name} was {seen}initialized."
        ));
        let note =
            note.cite(initialized).cite(new.claim.at(self.deleted.at)).cite(self.command.failed);
        if self.history.is_live() {
            findings.violated_unless_missed(self.window(), &[Source::Claims, Source::Log], note);
        } else if let Some(proof) = self.logged_proof(initialized) {
            let window = Span::new(self.command.start.at, self.deleted.at);
            findings.violated_unless_missed(window, &[Source::Log], note.cite(proof));
        } else {
            findings.inconclusive(note.adding(
                "A delete by hand, an expiry or a lost line would look the same. Add the log at \
                 debug level, or the API server's audit log of who deleted the claim.",
            ));
        }
    }

    /// The controller's own word that the command, and nobody else, removed the node too early.
    fn logged_proof(&self, initialized: Option<Moment>) -> Option<Moment> {
        match self.command.failed {
            Some(_) => nowhere_to_reschedule(self.old, self.history.commands_of(self.old).last()?),
            None => self
                .command
                .succeeded
                .filter(|ended| initialized.is_some_and(|it| ended.at < it.at)),
        }
    }

    fn unreplaced(&self, findings: &mut Findings) {
        let old = self.old.node_name();
        let note = self.note(format!("The deletion of {old} began, and no replacement was seen."));
        let meanwhile = Span::new(self.command.start.at.minus(SKEW), self.deleted.at);
        let mut creations =
            self.history.timelines.iter().filter_map(|timeline| timeline.when(Milestone::Created));
        if self.history.is_live() && !creations.any(|at| meanwhile.contains(at)) {
            findings.violated_unless_missed(self.window(), &[Source::Claims, Source::Log], note);
        } else {
            findings.inconclusive(note.adding(&format!(
                "The log lacks its `created` line; get all of it with {}.",
                self.history.advice().get_log()
            )));
        }
    }

    fn window(&self) -> Span {
        Span::new(self.command.start.at, self.deleted.at.plus(SKEW))
    }

    fn note(&self, message: String) -> Note {
        let note = self.old.note(message).with_command(self.history, self.command);
        // A delete by hand does not come in the very seconds of one of the controller's steps.
        let mut steps = (self.history.commands_of(self.old))
            .flat_map(|it| [Some(it.start), it.succeeded, it.failed].into_iter().flatten());
        match steps.any(|step| Span::around(step.at).contains(self.deleted.at)) {
            true => note.cite(self.deleted),
            false => note.cite(self.deleted).doubted_in_a_watch(BY_HAND),
        }
    }
}
