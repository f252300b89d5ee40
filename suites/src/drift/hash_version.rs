use crate::prelude::*;

const HASH: &str = "karpenter.sh/nodepool-hash";
const HASH_VERSION: &str = "karpenter.sh/nodepool-hash-version";

pub const SCENARIO: Scenario =
    scenario!(Core, "A hash of an older kind is stamped anew and drifts nothing.");

async fn run(world: &World) -> Result {
    let (pool, _, node) = world.occupied_pool(fixtures::on_demand(), fixtures::web()).await?;
    let old_stamp = json!({"metadata": {"annotations": {HASH: "1", HASH_VERSION: "v0"}}});

    world.step("give the claim and its pool the hash of an older release");
    node.claim_object().patch(old_stamp.clone()).await?;
    node.claim_when("have the old hash", |it| it.meta.annotation(HASH) == Some("1")).await?;
    world.pause(secs(1), "for the controller to see the claim").await;
    pool.object.patch(old_stamp).await?;

    world
        .until_true("the claim to be stamped anew", |view| {
            view.cluster
                .claims
                .get(node.claim_name())
                .is_some_and(|it| it.meta.annotation(HASH) != Some("1"))
        })
        .await?;
    world.pause(secs(3), "for a drift that should not come").await;
    node.check_not_yet(Milestone::Drifted, "from a new kind of hash");
    Ok(())
}
