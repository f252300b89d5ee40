use crate::prelude::*;

pub const SCENARIO: Scenario =
    scenario!(Aws, "Under the best-effort policy, minValues gives way and the claim says so.")
        .controller(ControllerSettings {
            variables: &[("MIN_VALUES_POLICY", "BestEffort")],
            ..ControllerSettings::DEFAULT
        })
        .since(1, 6);

async fn run(world: &World) -> Result {
    let (pool, narrow) = super::min_values::pool_and_narrow_pod();

    let (_, _, node) = world.occupied_pool(pool, narrow).await?;

    let claim = node.claim().await?;
    let mark = claim.meta.annotation("karpenter.sh/nodeclaim-min-values-relaxed");
    node.check("is marked as relaxed", mark == Some("true"), mark);
    Ok(())
}
