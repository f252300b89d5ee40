use foldhash::HashMap;

use crate::prelude::*;

pub const NOTHING_LEAKS: Invariant = Invariant {
    name: "nothing-leaks",
    topic: super::TOPIC,
    kind: Promise,
    statement: "Once the cluster has settled, claims, Nodes and instances match one to one.",
    exceptions: &[
        "An instance that is shutting down, or that lacks Karpenter's tags, is no leak.",
        "Nor is a Node that Karpenter does not manage.",
        "A claim that is still within its 15 minutes to register cannot be judged yet.",
    ],
    since: None,
    needs: &[],
};

pub const LINK: Option<&str> = karpenter_docs!("concepts/disruption.md?plain=1#L61-L62");

const SOURCES: &[Source] = &[Source::Claims, Source::Nodes, Source::Instances];

pub fn check(history: &IndexedHistory, findings: &mut Findings) {
    let settled = history.all.script.iter().filter(|step| *step.value == Script::Settled);
    for settled in settled.filter(|_| history.covers(&[Source::Claims, Source::Nodes])) {
        let groups = Groups::as_of(history, settled.record).groups;
        let leaks: Vec<_> =
            groups.iter().filter_map(|group| Some((group, group.leak(history)?))).collect();
        if leaks.is_empty() {
            let message = match groups.iter().filter(|group| !group.claims.is_empty()).count() {
                0 => "No claim, Node or instance is left.".into(),
                count => format!("Claims, Nodes and instances match one to one: {count} of each."),
            };
            findings.held(
                history.timelines.iter().fold(Note::new(message), Note::about).cite(*settled),
            );
        }
        let window = Span::new(settled.at.minus(SKEW), settled.at);
        for (group, leak) in leaks {
            let leak = leak.cite(*settled);
            match group.time_to_join(settled.at) {
                Some(left) => findings.inconclusive(leak.adding(&format!(
                    "Karpenter gives it another {} to join.",
                    format_duration(left)
                ))),
                None => findings.violated_unless_missed(window, SOURCES, leak),
            }
        }
    }
}

#[derive(Default)]
struct Groups<'h> {
    groups: Vec<Group<'h>>,
    by_instance: HashMap<InstanceId, usize>,
}

/// All that names one instance, or one object that names none.
#[derive(Default)]
struct Group<'h> {
    claims: Vec<Seen<'h, Claim>>,
    nodes: Vec<Seen<'h, Node>>,
    instance: Option<Seen<'h, Instance>>,
}

impl<'h> Groups<'h> {
    fn as_of(history: &IndexedHistory<'h>, record: usize) -> Self {
        let mut groups = Self::default();
        for claim in history.all.claims.as_of(record) {
            groups.naming(claim.instance()).claims.push(claim);
        }
        for node in history.all.nodes.as_of(record) {
            groups.naming(node.instance()).nodes.push(node);
        }
        for instance in history.all.instances.as_of(record) {
            groups.naming(Some(instance.id.clone())).instance = Some(instance);
        }
        groups
    }

    fn naming(&mut self, instance: Option<InstanceId>) -> &mut Group<'h> {
        let next = self.groups.len();
        let index = instance.map_or(next, |id| *self.by_instance.entry(id).or_insert(next));
        if index == next {
            self.groups.push(Group::default());
        }
        &mut self.groups[index]
    }
}

impl Group<'_> {
    /// What is left of the registration timeout, for a lone claim that has not registered.
    fn time_to_join(&self, now: Timestamp) -> Option<SignedDuration> {
        let ([claim], []) = (&self.claims[..], &self.nodes[..]) else { return None };
        let unregistered = claim.conditions.get(Conditions::REGISTERED);
        let since = unregistered
            .map_or(claim.meta.created, |it| it.since.filter(|_| it.status != Status::True))?;
        let left = since.plus(REGISTRATION_TIMEOUT).duration_since(now);
        (left.is_positive() && claim.meta.deleting.is_none()).then_some(left)
    }

    fn leak(&self, history: &IndexedHistory) -> Option<Note> {
        let note = Note::new(match self.claims.first() {
            Some(claim) => {
                format!("The claim {} {}.", claim.meta.name, self.problem(history, claim)?)
            }
            None => self.leftover()?,
        });
        let note = self.claims.iter().fold(note, |note, it| note.naming(&it.meta.name).cite(*it));
        let note = self.nodes.iter().fold(note, |note, it| note.naming(&it.meta.name).cite(*it));
        Some(self.instance.iter().fold(note, |note, it| note.naming(&it.id.0).cite(*it)))
    }

    fn problem(&self, history: &IndexedHistory, claim: &Claim) -> Option<&'static str> {
        let ended = self.instance.is_none_or(|it| it.state == InstanceState::Terminated);
        let lacks_instance =
            claim.provider_id.is_none() || ended && history.covers(&[Source::Instances]);
        let problems = [
            (self.claims.len() > 1, "shares its instance with another claim"),
            (lacks_instance, "has no instance"),
            (self.nodes.is_empty(), "has no Node"),
            (self.nodes.len() > 1, "has several Nodes"),
        ];
        problems.into_iter().find_map(|(applies, problem)| applies.then_some(problem))
    }

    fn leftover(&self) -> Option<String> {
        let stray = self
            .instance
            .filter(|it| !it.state.is_terminating() && it.tags.contains_key(keys::NODE_POOL));
        let stray =
            stray.map(|it| format!("{} is {}, and no claim names it.", it.id, it.state.name()));
        let managed = self
            .nodes
            .iter()
            .find(|it| it.meta.pool().is_some() || it.meta.has_termination_finalizer());
        stray.or(managed.map(|node| format!("The Node {} has no claim.", node.meta.name)))
    }
}
