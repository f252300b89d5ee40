use crate::prelude::*;

/// One more than there are zones.
const REPLICAS: usize = 4;

pub const SCENARIO: Scenario = scenario!(
    KnownIssues,
    "Replicas that spread by zone all get nodes beside a pool whose zone does not exist (core#3272)."
)
.needs(&[Aws])
.uses_three_zones();

async fn run(world: &World) -> Result {
    world.node_pool(fixtures::on_demand()).await?;
    let nowhere = fixtures::on_demand().named("nowhere").require(keys::ZONE, &["us-east-1z"]);
    world.node_pool(nowhere).await?;

    let spread = fixtures::web().replicas(REPLICAS as u32).spread_by_zone().one_per_node();
    let app = world.deploy(spread).await?;

    let placed = |view: &View| view.pods_of(app.name()).filter(|pod| pod.node.is_some()).count();
    world.until_true("a pod in each zone", |view| placed(view) >= REPLICAS - 1).await?;
    world.pause_unless(secs(45), "for the last pod", |view| placed(view) == REPLICAS).await?;
    world.check_eq("every replica has a node", world.look(placed), REPLICAS);
    Ok(())
}
