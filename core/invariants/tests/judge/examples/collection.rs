use super::*;

pub fn examples() -> Vec<Examples> {
    vec![expired_claim_deleted(), dead_instance_claim_collected(), stray_instance_collected()]
}

fn expired_claim_deleted() -> Examples {
    let mortal = || one_node().at(0).claim("a", |claim, _| claim.expire_after = Some(secs(20)));
    of(EXPIRED_CLAIM_DELETED)
        .holds("it is deleted", mortal().at(20).delete("a").end(60))
        .breaks_unless_stalled("it is kept", mortal(), 60)
        .silent("it goes before its time", mortal().at(10).request_deletion("a").end(60))
        .silent("v0.37 expires gracefully", mortal().release("v0.37.0").end(60))
}

fn dead_instance_claim_collected() -> Examples {
    let ended = |state| one_node().at(20).instance("a", state).at(60).ready("a", Status::Unknown);
    of(DEAD_INSTANCE_CLAIM_COLLECTED)
        .holds("it is deleted", ended(InstanceState::Terminated).at(200).delete("a").end(300))
        .breaks_unless_stalled("it is kept", ended(InstanceState::Terminated), 300)
        .silent("the instance only stopped", ended(InstanceState::Stopped).end(300))
}

fn stray_instance_collected() -> Examples {
    of(STRAY_INSTANCE_COLLECTED)
        .holds("it is terminated", live().fleet("a").at(140).terminate("a").end(300))
        .breaks_unless_stalled("it runs on", live().fleet("a"), 300)
        .unsure(
            "a listing has no claims beside it",
            offline().instance("a", InstanceState::Running),
        )
        .silent("a claim names it", one_node().end(300))
}
