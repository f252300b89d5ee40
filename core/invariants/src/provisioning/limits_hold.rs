use crate::prelude::*;

pub const LIMITS_HOLD: Invariant = Invariant {
    name: "limits-hold",
    topic: super::TOPIC,
    kind: Outcome,
    statement: "No launch takes a pool past one of its limits, `limits.nodes` included.",
    exceptions: &[
        "Nodes that are being replaced or deleted do not count, as in the pool's own status.",
        "A limit may be lowered while a node is being launched.",
    ],
    since: None,
    needs: &[],
};

pub const LINK: Option<&str> = karpenter_docs!("concepts/nodepools.md?plain=1#L415-L457");

const SOURCES: &[Source] = &[Source::Claims, Source::Nodes, Source::Pools];

/// A launched claim.
struct Member<'a, 'h> {
    node: &'a NodeTimeline<'h>,
    launched: Seen<'h, Claim>,
    leaving: Spans,
}

impl Member<'_, '_> {
    fn amount(&self, resource: &str) -> u64 {
        if resource == Resources::NODES { 1 } else { self.launched.capacity.amount(resource) }
    }
}

pub fn check(history: &IndexedHistory, findings: &mut Findings) {
    for pool in history.all.pools.iter() {
        let Some(limited) = pool.find(|it| !it.limits.is_empty()) else { continue };
        let own =
            history.timelines_with(SOURCES).filter(|it| it.pool() == Some(&limited.meta.name));
        let members = own.filter_map(|node| {
            Some(Member { node, launched: node.launched()?, leaving: node.leaving() })
        });
        let members: Vec<_> = members.collect();
        members.iter().for_each(|new| check_launch(history, pool, &members, new, findings));
    }
}

fn check_launch(
    history: &IndexedHistory,
    pool: &ObjectHistory<Pool>,
    members: &[Member],
    new: &Member,
    findings: &mut Findings,
) {
    let created = new.node.claim.first().filter(|it| it.provider_id.is_none());
    let (Some(created), Some(state)) = (created, pool.at(new.launched.at)) else { return };
    let (name, launched, around) = (new.node.name(), new.launched, Span::around(new.launched.at));
    let present = members.iter().filter(|it| {
        it.launched.record <= launched.record
            && it.node.claim.gone.is_none_or(|gone| gone.record > launched.record)
    });
    let use_of = |resource: &str| {
        let sum = |counts: fn(bool) -> bool| {
            let counted = present.clone().filter(|it| counts(it.leaving.touch(around)));
            counted.fold(0, |sum: u64, it| sum.saturating_add(it.amount(resource)))
        };
        (sum(|_| true), sum(|is_leaving| !is_leaving))
    };
    let deciding =
        Span::new(history.as_read_at(created.at).from.minus(history.limits.reaction), around.to);
    let judged = state.limits.iter().filter(|(resource, _)| new.amount(resource) > 0);
    let standings = judged.map(|(resource, &limit)| {
        let (all, staying) = use_of(resource);
        let is_passed = |it: &Pool| it.limits.get(resource).is_some_and(|&limit| staying > limit);
        let standing = match () {
            () if !pool.ever(deciding, |it| !is_passed(it)) => Standing::Over,
            () if staying > limit => Standing::Lowered,
            () if all > limit => Standing::Overlapping,
            () => Standing::Within,
        };
        (standing, resource, if staying > limit { staying } else { all }, limit)
    });
    let Some((standing, resource, used, limit)) = standings.max() else { return };
    let [used, limit] = [used, limit].map(|amount| quantity(resource, amount));
    let pool = &state.meta.name;
    let message =
        format!("With {name}, pool {pool} had {used} of its limit of {limit} {resource}.");
    let note = new.node.note(message).cite(state).cite(launched);
    match standing {
        Standing::Within => findings.held(note),
        Standing::Overlapping => {
            findings.not_shown(note, "Some of its nodes were on their way out.")
        }
        Standing::Lowered => findings.not_shown(note, "The limit had just been lowered."),
        Standing::Over => findings.violated_unless_missed(around, SOURCES, note),
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Standing {
    Within,
    Overlapping,
    Lowered,
    Over,
}

fn quantity(resource: &str, amount: u64) -> String {
    match resource {
        Resources::CPU => (amount as f64 / 1000.0).to_string(),
        Resources::MEMORY => format!("{}Mi", amount >> 20),
        _ => amount.to_string(),
    }
}
