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

const SOURCES: &[Source] = &[Source::Claims, Source::Nodes, Source::Pools, Source::NodeClasses];

pub const CHECKS: &[Check] = &[Check::Whole(check)];

fn check(case: &Case, notes: &mut Notes) {
    let Some(upgrade) = case.first_act(&Action::UpgradeController) else { return };
    let mut later = case.sorted.controller.iter().filter(|event| event.record > upgrade.record);
    let started = later.find(|event| matches!(event.value, ControllerEvent::Started { .. }));
    for life in case.lives_if_covered(&[Source::Claims, Source::Nodes]) {
        if !life.claim.at(upgrade.at).is_some_and(|claim| is_at_rest(&claim)) {
            continue;
        }
        let name = life.name();
        let note = |message| Note::on(life, message).cite(upgrade);
        if let Some((harm, sign)) =
            drift(case, life, upgrade.at).or_else(|| loss(case, life, upgrade.at))
        {
            let note = note(format!("After the upgrade {name} {harm}.")).cite(sign);
            notes.violated_unless_missed(Span::around(sign.at), SOURCES, note);
        } else if let Some(started) = started.filter(|it| it.at.plus(DISRUPTION_POLL) <= case.end) {
            notes.held(note(format!("The upgrade left {name} alone.")).cite(*started));
        }
    }
}

fn is_at_rest(claim: &Claim) -> bool {
    claim.conditions.is_true(Conditions::INITIALIZED)
        && !claim.conditions.is_true(Conditions::DRIFTED)
        && claim.meta.deleting.is_none()
}

fn drift(case: &Case, life: &Life, upgraded: Timestamp) -> Option<(String, Moment)> {
    let states = life.claim.during(Span::until(upgraded, None));
    let claim = states.iter().find(|it| it.conditions.is_true(Conditions::DRIFTED))?;
    let window = Span::new(life.claim.first()?.at, claim.at.plus(SKEW));
    let class = claim
        .node_class
        .as_deref()
        .and_then(|name| case.sorted.node_classes.holder(name, window.from));
    let was_reconfigured = case
        .pool_of(life)
        .is_some_and(|pool| pool.changes(window, |it| it.generation))
        || class.is_some_and(|class| class.changes(window, |it| it.generation))
        || case.first_act(&Action::PublishImage).is_some_and(|published| published.at <= window.to);
    let reason = claim.conditions.get(Conditions::DRIFTED).map(|it| it.reason.as_str());
    (!was_reconfigured).then(|| (format!("drifted{}", aside(reason)), claim.moment()))
}

fn loss(case: &Case, life: &Life, upgraded: Timestamp) -> Option<(String, Moment)> {
    let deleted = life.reached(Milestone::Deleting);
    if let Some(deleted) = deleted.filter(|_| case.cause_of(life).is_none()) {
        return Some(("was deleted for no cause".into(), deleted));
    }
    let kept = Span::until(upgraded, deleted.map(|deleted| deleted.at));
    if let Some(call) = life.terminate_call().filter(|call| call.at.plus(SKEW) < kept.to) {
        return Some(("lost its instance".into(), call.moment()));
    }
    let is_held = |meta: &Meta| {
        meta.has_termination_finalizer() && meta.owners.iter().any(|it| it.name == life.name())
    };
    let disowned = life
        .node
        .during(kept)
        .iter()
        .find(|it| it.meta.deleting.is_none() && !is_held(&it.meta))?;
    Some(("no longer held its Node".into(), disowned.moment()))
}
