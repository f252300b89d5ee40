use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(Faults, "An upgrade drifts, orphans and replaces no node, and the new release can remove the old one's nodes.")
    .needs(&[Upgrade]).controller(ControllerSettings { starts_older: true, ..ControllerSettings::DEFAULT });

async fn run(world: &World) -> Result {
    world.node_pool(fixtures::on_demand()).await?;
    let app = world.deploy(fixtures::web().replicas(3).one_per_node()).await?;
    let nodes = app.ready().await?;

    world.perform(Action::UpgradeController).await?;

    // This is long enough for a drift, and for a node that lost its claim to be collected.
    world.pause(secs(40), "for the new release to look at every node").await;
    nodes.check_undisturbed("by the upgrade");
    let [first, ..] = nodes.exactly::<3>()?;
    first.delete_claim().await?;
    first.gone().await?;
    app.ready().await?;
    world.expect_exercised(UPGRADE_LEAVES_NODES_ALONE)
}
