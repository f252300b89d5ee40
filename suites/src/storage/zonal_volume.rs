use crate::prelude::*;

pub const SCENARIO: Scenario =
    scenario!(Aws, "A pod whose volume is in one zone gets its node there.").needs(&[FakeCloud]);

async fn run(world: &World) -> Result {
    let volume = arrange::bound_volume(world, "data", Some("us-east-1c")).await?;

    let (_, _, node) =
        world.occupied_pool(fixtures::on_demand(), fixtures::web().mount(&volume)).await?;

    node.check_label(keys::ZONE, "us-east-1c").await
}
