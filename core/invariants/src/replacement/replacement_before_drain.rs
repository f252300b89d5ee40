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

pub const CHECKS: &[Check] = &[Check::WithPods(&[], check), Check::Whole(check_nameless_lines)];

fn check(case: &Case, old: &Life, pods: &[Tenant], notes: &mut Notes) {
    let Some(latest) = case.commands_of(old).last() else { return };
    let replacing = case.commands_of(old).rfind(|command| command.owed > 0);
    match (old.reached(Milestone::Deleting), case.cause_of(old)) {
        (Some(deleted), Some((Cause::Command, _))) => {
            let swap = Swap { case, old, command: replacing.unwrap_or(latest), deleted };
            // A plain delete is believed, unless its pods are known to have had nowhere to go.
            let is_bound = latest.owed > 0 || replacing.and(stranding(old, latest)).is_some();
            match swap.in_order() {
                Some(note) => notes.held(note),
                None if is_bound => swap.out_of_order(notes),
                None => swap.last_node_deleted(latest, pods, notes),
            }
        }
        (None, _) if !case.is_live() && latest.owed > 0 && latest.failed.is_none() => {
            let node = old.node_name();
            let message =
                format!("A replacement of {node} began, and the log does not show its drain.");
            notes.unfinished(Note::on(old, message).with_command(case, latest));
        }
        _ => {}
    }
}

fn check_nameless_lines(case: &Case, notes: &mut Notes) {
    let mut drains =
        case.sorted.lines.iter().filter(|line| line.fact == Some(Fact::TerminationStarted));
    if let Some(line) = drains.find(|line| is_nameless(line)) {
        let note = Note::new("A node was drained, but the line does not say which.");
        notes.inconclusive(note.adding(ASK_FOR_NAMES).cite(*line));
    }
}

fn stranding(old: &Life, command: &Disruption) -> Option<Moment> {
    let mut lines = old.lines.iter().filter(|line| line.fact == Some(Fact::NowhereToReschedule));
    let line = lines.find(|line| Span::around(command.start.at).contains(line.at))?;
    (command.owed == 0).then_some(line.moment())
}

/// A node that a command deleted in favour of others.
struct Swap<'a> {
    case: &'a Case<'a>,
    old: &'a Life<'a>,
    command: &'a Disruption,
    deleted: Moment,
}

impl Swap<'_> {
    fn in_order(&self) -> Option<Note> {
        let Self { case, old, command, deleted } = *self;
        let (ready, unready): (Vec<_>, Vec<_>) =
            case.replacements(command).partition(|new| self.came_first(new));
        let enough =
            ready.len() >= command.owed && (unready.is_empty() || command.shares_replacements);
        let initialized =
            ready.iter().filter_map(|new| Some((new.reached(Milestone::Initialized)?, new.name())));
        let (initialized, new) = initialized.max().filter(|_| enough)?;
        let (lead, old) = (between(initialized.at, deleted.at), old.node_name());
        let message = format!("{new} was initialized {lead} before the deletion of {old} began.");
        Some(self.note(message).cite(initialized))
    }

    fn out_of_order(&self, notes: &mut Notes) {
        match self.case.replacements(self.command).find(|new| !self.came_first(new)) {
            Some(new) => self.too_early(new, notes),
            None => self.unreplaced(notes),
        }
    }

    /// Pods cannot fit elsewhere if no other node is initialized.
    fn last_node_deleted(&self, delete: &Disruption, pods: &[Tenant], notes: &mut Notes) {
        let Self { case, old, .. } = *self;
        let window = case.as_read_at(delete.start.at);
        let until_picked = window.ending_by(delete.start.at);
        let is_owed_room = |pod: &&Tenant| {
            pod.occupies(until_picked)
                && !Spans::from_iter(pod.may_refuse_eviction(case)).touch(window)
        };
        let Some(pod) = pods.iter().find(is_owed_room).filter(|_| case.is_live()) else {
            return;
        };
        let takes_pods = |node: &Node| {
            node.meta.pool().is_none() || node.meta.label(keys::INITIALIZED).is_some()
        };
        let mut others = case.lives.iter().rev().filter(|life| life.name() != old.name());
        if !others.any(|life| life.node.ever(window, takes_pods)) {
            let (node, pod) = (old.node_name(), pod.name());
            let note =
                self.note(format!("{node} was deleted while no other node could take {pod}."));
            notes.violated_unless_missed(
                window,
                &[Source::Nodes, Source::Pods],
                note.naming(pod).cite(delete.start),
            );
        }
    }

    /// Two claims come through one watch, so their order is exact.
    fn came_first(&self, new: &Life) -> bool {
        let Some(initialized) = new.reached(Milestone::Initialized) else { return false };
        if !self.case.is_live() {
            return initialized.at <= self.deleted.at;
        }
        initialized.at <= self.deleted.at.plus(SKEW)
            && self.old.claim_deleted().is_none_or(|claim| initialized.record < claim.record)
    }

    fn too_early(&self, new: &Life, notes: &mut Notes) {
        let initialized = new.reached(Milestone::Initialized);
        let lead = initialized.map(|it| between(self.deleted.at, it.at) + " ").unwrap_or_default();
        let seen = if initialized.is_none() && !self.case.is_live() { "seen to be " } else { "" };
        let (old, name) = (self.old.node_name(), new.name());
        let note = self.note(format!(
            "The deletion of {old} began {lead}before its replacement {name} was {seen}initialized."
        ));
        let note =
            note.cite(initialized).cite(new.claim.at(self.deleted.at)).cite(self.command.failed);
        if self.case.is_live() {
            notes.violated_unless_missed(self.window(), &[Source::Claims, Source::Log], note);
        } else if let Some(proof) = self.logged_proof(initialized) {
            let window = Span::new(self.command.start.at, self.deleted.at);
            notes.violated_unless_missed(window, &[Source::Log], note.cite(proof));
        } else {
            notes.inconclusive(note.adding(
                "A delete by hand, an expiry or a lost line would look the same. Add the log at \
                 debug level, or the API server's audit log of who deleted the claim.",
            ));
        }
    }

    /// The controller's own word that the command, and nobody else, removed the node too early.
    fn logged_proof(&self, initialized: Option<Moment>) -> Option<Moment> {
        match self.command.failed {
            Some(_) => stranding(self.old, self.case.commands_of(self.old).last()?),
            None => self
                .command
                .succeeded
                .filter(|ended| initialized.is_some_and(|it| ended.at < it.at)),
        }
    }

    fn unreplaced(&self, notes: &mut Notes) {
        let old = self.old.node_name();
        let note = self.note(format!("The deletion of {old} began, and no replacement was seen."));
        let meanwhile = Span::new(self.command.start.at.minus(SKEW), self.deleted.at);
        let mut creations = self.case.lives.iter().filter_map(|life| life.when(Milestone::Created));
        if self.case.is_live() && !creations.any(|at| meanwhile.contains(at)) {
            notes.violated_unless_missed(self.window(), &[Source::Claims, Source::Log], note);
        } else {
            notes.inconclusive(note.adding(&format!(
                "The log lacks its `created` line; get all of it with {GET_LOG}."
            )));
        }
    }

    fn window(&self) -> Span {
        Span::new(self.command.start.at, self.deleted.at.plus(SKEW))
    }

    fn note(&self, message: String) -> Note {
        Note::on(self.old, message).with_command(self.case, self.command).cite(self.deleted)
    }
}
