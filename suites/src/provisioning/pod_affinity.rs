use crate::prelude::*;

pub const SCENARIO: Scenario =
    scenario!(Core, "Replicas that want to share a host get one node that holds them all.");

async fn run(world: &World) -> Result {
    world.default_class().await?;
    let app = world.deploy(fixtures::web().replicas(3).cpu("1").all_on_one_node()).await?;
    app.unschedulable().await?;

    world.node_pool(fixtures::on_demand()).await?;

    app.ready().await?;
    world.check_eq("one claim is made", world.look(|view| view.claims_ever().count()), 1);
    Ok(())
}
