use crate::prelude::*;

pub const SCENARIO: Scenario =
    scenario!(Aws, "Giving a class another instance profile replaces the node.")
        .needs(&[FakeCloud])
        .because("it needs spare instance profiles, which only the fake account has");

async fn run(world: &World) -> Result {
    let role = &world.scope().node_class["spec"]["role"];
    let class = world.node_class("own", json!({"role": null, "instanceProfile": role})).await?;
    class.ready().await?;
    let (_, app, old) =
        world.occupied_pool(fixtures::on_demand().class("own"), fixtures::web()).await?;

    class.change(json!({"instanceProfile": "spare"})).await?;

    old.check_drifts_as("NodeClassDrift").await?;
    old.gone().await?;
    app.ready().await?;
    world.expect_exercised(REPLACEMENT_BEFORE_DRAIN)
}
