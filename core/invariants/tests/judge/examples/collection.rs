use super::*;

pub fn examples() -> Vec<Examples> {
    vec![expired_claim_deleted(), dead_instance_claim_collected(), stray_instance_collected()]
}

fn expired_claim_deleted() -> Examples {
    let expiring = || one_node().at(0).claim("a", |claim, _| claim.expire_after = Some(secs(20)));
    of(EXPIRED_CLAIM_DELETED)
        .holds("it is deleted", expiring().at(20).delete("a").end(60))
        .breaks_unless_stalled("it is kept", expiring(), 60)
        .no_finding("it goes before its time", expiring().at(10).request_deletion("a").end(60))
        .no_finding("v0.37 expires gracefully", expiring().release("v0.37.0").end(60))
        .breaks_recorded("expiration.ignores_budget", "the expired claim is kept", |it| {
            it.halt_at(is_deleting_claim)
        })
}

fn dead_instance_claim_collected() -> Examples {
    let ended = |state| one_node().at(20).instance("a", state).at(60).ready("a", Status::Unknown);
    of(DEAD_INSTANCE_CLAIM_COLLECTED)
        .holds("it is deleted", ended(InstanceState::Terminated).at(200).delete("a").end(300))
        .breaks_unless_stalled("it is kept", ended(InstanceState::Terminated), 300)
        .no_finding("the instance only stopped", ended(InstanceState::Stopped).end(300))
        .breaks_recorded("collection.instance_vanishes", "the claim is kept", |it| {
            it.halt_at(is_deleting_claim)
        })
}

fn stray_instance_collected() -> Examples {
    of(STRAY_INSTANCE_COLLECTED)
        .holds("it is terminated", live().fleet("a").at(140).terminate("a").end(300))
        .breaks_unless_stalled("it runs on", live().fleet("a"), 300)
        .inconclusive(
            "a listing has no claims beside it",
            offline().instance("a", InstanceState::Running),
        )
        .no_finding("a claim names it", one_node().end(300))
        .breaks_recorded("collection.stray_instance", "the stray is not terminated", |it| {
            it.halt_at(is_termination);
        })
}
