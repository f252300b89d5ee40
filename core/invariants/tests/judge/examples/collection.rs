use super::*;

pub fn examples() -> Vec<Examples> {
    vec![
        expired_claim_deleted(),
        dead_instance_claim_collected(),
        unhealthy_node_repaired(),
        stray_instance_collected(),
    ]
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

fn unhealthy_node_repaired() -> Examples {
    let repairing = || one_node().gates(&["NodeRepair"]);
    let unready = || repairing().at(10).ready("a", Status::False);
    let reporting = |kind: &'static str, status| {
        repairing().at(10).node("a", move |it, now| set(&mut it.conditions, kind, status, now))
    };
    let one_more_unready = |healthy: &[&str]| {
        let pool = healthy.iter().fold(unready(), |it, name| it.at(0).join(name));
        pool.at(0).join("b").at(1000).ready("b", Status::False)
    };
    let recovering = || one_more_unready(&[]).at(1900).ready("b", Status::True);
    let elsewhere = |it: &mut Claim, _| it.provider_id = Some("kwok://i-a".into());
    let not_on_aws = live().gates(&["NodeRepair"]).claim("a", elsewhere).register("a");
    of(UNHEALTHY_NODE_REPAIRED)
        .holds("it is deleted", unready().at(1812).delete("a").end(1900))
        .holds("the pool recovers first", recovering().at(2200).delete("a").end(2300))
        .breaks_unless_stalled("it is kept", unready(), 1900)
        .breaks("its kubelet is silent", reporting("Ready", Status::Unknown).end(1900))
        .breaks("a GPU fails", reporting("AcceleratedHardwareReady", Status::False).end(700))
        .breaks("two of six are unhealthy", one_more_unready(&["c", "d", "e", "f"]).end(1900))
        .breaks("it is forgotten after the pool recovers", recovering().end(2300))
        .no_finding("two of five are unhealthy", one_more_unready(&["c", "d", "e"]).end(1900))
        .no_finding("it is still tolerated", unready().end(1800))
        .no_finding("it recovers", unready().at(1820).ready("a", Status::True).end(1900))
        .no_finding("a user deletes it", unready().at(1812).request_deletion("a").end(1900))
        .no_finding("the agent cannot tell", reporting("KernelReady", Status::Unknown).end(1900))
        .no_finding("repair is off", unready().gates(&[]).end(1900))
        .no_finding("it is not on AWS", not_on_aws.ready("a", Status::False).end(1900))
        .breaks_recorded("repair.not_ready", "the unhealthy claim is kept", |it| {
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
