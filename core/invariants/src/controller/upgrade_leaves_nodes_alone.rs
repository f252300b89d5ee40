use crate::prelude::*;

pub const UPGRADE_LEAVES_NODES_ALONE: Invariant = Invariant {
    name: "upgrade-leaves-nodes-alone",
    topic: super::TOPIC,
    kind: Promise,
    statement: "An upgrade of the controller and its CRDs drifts, deletes or disowns no node.",
    exceptions: &[
        "A changed template, requirement or node class, or a newer image, drifts nodes as always.",
        "A node that was already drifted or deleting goes on its way, and other causes still \
         apply.",
    ],
    since: Some(Version::new(1, 0, 0)),
    needs: &[],
};

pub const LINK: Option<&str> = core_source!("nodepool/hash/controller.go#L93-L129");

const SOURCES: &[Source] = &[Source::Claims, Source::Nodes, Source::Pools, Source::NodeClasses];

pub fn check(history: &IndexedHistory, findings: &mut Findings) {
    let Some(upgrade) = history.first_act(&Action::UpgradeController) else { return };
    let mut later = history.all.controller.iter().filter(|event| event.record > upgrade.record);
    let started = later.find(|event| matches!(event.value, ControllerEvent::Started { .. }));
    for timeline in history.timelines_with(&[Source::Claims, Source::Nodes]) {
        if !timeline.claim.at(upgrade.at).is_some_and(|claim| is_stable(&claim)) {
            continue;
        }
        let name = timeline.name();
        let note = |message| timeline.note(message).cite(upgrade);
        let changed = |change: String, evidence| {
            note(format!("After the upgrade {name} {change}.")).cite(evidence)
        };
        let drift = drift(history, timeline, upgrade.at);
        let looked = started.map(|it| it.at.plus(DISRUPTION_POLL));
        let unexplained =
            drift.clone().filter(|it| it.edit.is_none()).map(|it| (it.words, it.marked));
        if let Some((change, evidence)) = unexplained.or_else(|| loss(timeline, upgrade.at)) {
            findings.violated_unless_missed(
                Span::around(evidence.at),
                SOURCES,
                changed(change, evidence),
            );
        } else if let Some(drift) =
            drift.filter(|it| looked.is_none_or(|looked| it.edit < Some(looked)))
        {
            let excuse =
                "Its pool, its class or its image had changed in a way that can cause that.";
            findings.not_shown(changed(drift.words, drift.marked), excuse);
        } else if looked.is_some_and(|looked| looked <= history.end) {
            // The end is cited: new CRDs end their watches, and a drift would outlast that gap.
            let message = format!("The upgrade left {name} alone.");
            let end = Moment { at: history.end, record: history.records.len() - 1 };
            findings.held(timeline.note(message).cite(end));
        }
    }
}

fn is_stable(claim: &Claim) -> bool {
    claim.conditions.is_true(Conditions::INITIALIZED)
        && !claim.conditions.is_true(Conditions::DRIFTED)
        && claim.meta.deleting.is_none()
}

#[derive(Clone)]
struct Drift {
    words: String,
    marked: Moment,
    /// When something first changed that can cause a drift for this reason.
    edit: Option<Timestamp>,
}

fn drift(history: &IndexedHistory, timeline: &NodeTimeline, upgraded: Timestamp) -> Option<Drift> {
    let states = timeline.claim.during(Span::until(upgraded, None));
    let claim = states.iter().find(|it| it.conditions.is_true(Conditions::DRIFTED))?;
    let reason = claim.conditions.get(Conditions::DRIFTED).map_or("", |it| it.reason.as_str());
    let window = Span::new(timeline.claim.first()?.at, claim.at.plus(SKEW));
    let pool = history.pool_of(timeline).map_or(&[][..], |pool| pool.during(window));
    let class = claim
        .node_class
        .as_deref()
        .and_then(|name| history.all.node_classes.named_at(name, window.from));
    let class_edit =
        || first_change(class?.during(window), |old, new| old.generation != new.generation);
    let edit = match reason {
        "NodePoolDrifted" => {
            let edited = pool.iter().position(|it| it.generation != pool[0].generation);
            edited.and_then(|edited| first_change(&pool[edited - 1..], changes_template))
        }
        "RequirementsDrifted" | "InstanceTypeNotFound" => {
            first_change(pool, may_change_requirements)
        }
        "AMIDrift" => {
            let published = history.first_act(&Action::PublishImage).map(|it| it.at);
            published.filter(|at| *at <= window.to).into_iter().chain(class_edit()).min()
        }
        _ => class_edit(),
    };
    Some(Drift {
        words: format!("drifted{}", in_parens(Some(reason))),
        marked: claim.moment(),
        edit,
    })
}

fn first_change<T>(states: &[Seen<T>], differs: impl Fn(&T, &T) -> bool) -> Option<Timestamp> {
    states.windows(2).find(|pair| differs(&pair[0], &pair[1])).map(|pair| pair[1].at)
}

/// The hash of a pool's template follows its edit. A hash that changes with no edit is the upgrade's.
fn changes_template(old: &Pool, new: &Pool) -> bool {
    const HASH: &str = "karpenter.sh/nodepool-hash";
    const VERSION: &str = "karpenter.sh/nodepool-hash-version";
    let differs = |key| {
        old.meta.annotation(key).zip(new.meta.annotation(key)).is_some_and(|(old, new)| old != new)
    };
    differs(HASH) && !differs(VERSION)
}

/// Requirements are not recorded, so this is an edit that nothing recorded accounts for.
fn may_change_requirements(old: &Pool, new: &Pool) -> bool {
    let recorded = |it: &Pool| {
        (it.budgets.clone(), it.consolidates_only_empty, it.consolidate_after, it.replicas)
    };
    old.generation != new.generation && recorded(old) == recorded(new)
}

fn loss(timeline: &NodeTimeline, upgraded: Timestamp) -> Option<(String, Moment)> {
    let deleted = timeline.reached(Milestone::Deleting);
    if let Some(deleted) = deleted.filter(|_| timeline.cause.is_none()) {
        return Some(("was deleted for no cause".into(), deleted));
    }
    let kept = Span::until(upgraded, deleted.map(|deleted| deleted.at));
    if let Some(call) = timeline.terminate_call().filter(|call| call.at.plus(SKEW) < kept.to) {
        return Some(("lost its instance".into(), call.moment()));
    }
    let is_held = |meta: &Meta| {
        meta.has_termination_finalizer() && meta.owners.iter().any(|it| it.name == timeline.name())
    };
    let disowned = timeline
        .node
        .during(kept)
        .iter()
        .find(|it| it.meta.deleting.is_none() && !is_held(&it.meta))?;
    Some(("no longer held its Node".into(), disowned.moment()))
}
