use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    KnownIssues,
    "Balanced consolidation leaves an on-demand node alone for a saving of 11%, whatever spot costs (core#3217)."
)
.needs(&[Aws, FakeCloud])
.because(EXACT_PRICES)
.since(1, 14);

async fn run(world: &World) -> Result {
    let dearer = fixtures::on_demand().require(keys::INSTANCE_TYPE, &["m5.large"]);
    let (pool, _, node) = world.occupied_pool(dearer, fixtures::web()).await?;
    world.pause(secs(21), "until no node is nominated for a pod").await;

    // To move all of a pool's pods, the policy asks for half of its cost.
    let balanced =
        json!({"disruption": {"consolidationPolicy": "Balanced", "consolidateAfter": "0s"}});
    pool.change("balanced consolidation, with a cheaper type", |pool| {
        pool.require(keys::INSTANCE_TYPE, &["m5.large", "c5.large"]).with(balanced)
    })
    .await?;

    node.claim_when("be consolidatable", |it| it.conditions.is_true(Conditions::CONSOLIDATABLE))
        .await?;
    world.pause(CONSOLIDATION_ROUND, "for a round of consolidation").await;
    node.check_undisturbed("for so small a saving");
    Ok(())
}
