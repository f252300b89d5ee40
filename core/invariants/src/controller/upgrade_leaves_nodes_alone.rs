use crate::prelude::*;

pub const UPGRADE_LEAVES_NODES_ALONE: Invariant = Invariant {
    name: "upgrade-leaves-nodes-alone",
    topic: super::TOPIC,
    kind: Promise,
    statement: "An upgrade of the controller and its CRDs drifts, deletes or disowns no node.",
    exceptions: &[
        "A changed pool or node class, or a newer image, drifts nodes as always.",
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
        if let Some((change, evidence)) =
            drift(history, timeline, upgrade.at).or_else(|| loss(timeline, upgrade.at))
        {
            let note = note(format!("After the upgrade {name} {change}.")).cite(evidence);
            findings.violated_unless_missed(Span::around(evidence.at), SOURCES, note);
        } else if let Some(started) =
            started.filter(|it| it.at.plus(DISRUPTION_POLL) <= history.end)
        {
            findings.held(note(format!("The upgrade left {name} alone.")).cite(*started));
        }
    }
}

fn is_stable(claim: &Claim) -> bool {
    claim.conditions.is_true(Conditions::INITIALIZED)
        && !claim.conditions.is_true(Conditions::DRIFTED)
        && claim.meta.deleting.is_none()
}

fn drift(
    history: &IndexedHistory,
    timeline: &NodeTimeline,
    upgraded: Timestamp,
) -> Option<(String, Moment)> {
    let states = timeline.claim.during(Span::until(upgraded, None));
    let claim = states.iter().find(|it| it.conditions.is_true(Conditions::DRIFTED))?;
    let window = Span::new(timeline.claim.first()?.at, claim.at.plus(SKEW));
    let class = claim
        .node_class
        .as_deref()
        .and_then(|name| history.all.node_classes.named_at(name, window.from));
    let was_reconfigured =
        history.pool_of(timeline).is_some_and(|pool| pool.changes(window, |it| it.generation))
            || class.is_some_and(|class| class.changes(window, |it| it.generation))
            || history
                .first_act(&Action::PublishImage)
                .is_some_and(|published| published.at <= window.to);
    let reason = claim.conditions.get(Conditions::DRIFTED).map(|it| it.reason.as_str());
    (!was_reconfigured).then(|| (format!("drifted{}", in_parens(reason)), claim.moment()))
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
