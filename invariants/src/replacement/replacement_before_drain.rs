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
};

pub fn check(case: &Case, notes: &mut Notes) {
    for old in &case.lives {
        let Some(command) = binding_command(case, old) else { continue };
        match (old.reached(Milestone::Deleting), old.cause) {
            (Some(deleted), Some((Cause::Command, _))) => {
                Swap { case, old, command, deleted }.judge(notes)
            }
            (None, _) if !case.is_live() && command.failed.is_none() => {
                let message = format!(
                    "A replacement of {} began, and the log does not show its drain.",
                    old.node_name()
                );
                notes.unfinished(Note::on(old, message).with_command(case, command));
            }
            _ => {}
        }
    }
    let mut drains =
        case.sorted.lines.iter().filter(|line| line.fact == Some(Fact::TerminationStarted));
    if let Some(line) = drains.find(|line| is_nameless(line)) {
        let note = Note::new("A node was drained, but the line does not say which.");
        notes.inconclusive(note.adding(ASK_FOR_NAMES).cite(*line));
    }
}

/// The latest command, unless that only deletes a node whose pods are known to have nowhere to go.
fn binding_command<'a>(case: &'a Case, old: &Life) -> Option<&'a Disruption> {
    let mut commands = case.commands_of(old).rev();
    let latest = commands.next()?;
    match stranding(old, latest) {
        Some(_) => commands.find(|command| command.owed > 0),
        None => (latest.owed > 0).then_some(latest),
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
    fn judge(&self, notes: &mut Notes) {
        let Self { case, old, command, deleted } = *self;
        let (ready, unready): (Vec<_>, Vec<_>) =
            case.replacements(command).partition(|new| self.came_first(new));
        let enough =
            ready.len() >= command.owed && (unready.is_empty() || command.shares_replacements);
        let initialized =
            ready.iter().filter_map(|new| Some((new.reached(Milestone::Initialized)?, new.name())));
        if let Some((initialized, new)) = initialized.max().filter(|_| enough) {
            let (lead, old) = (between(initialized.at, deleted.at), old.node_name());
            let message =
                format!("{new} was initialized {lead} before the deletion of {old} began.");
            notes.held(self.note(message).cite(initialized));
        } else if let Some(new) = unready.first() {
            self.too_early(new, notes);
        } else {
            self.unreplaced(notes);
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
