use crate::{
    placement::{self, case},
    prelude::*,
};

pub const SCENARIO: Scenario = scenario!(
    Core,
    "No node is launched for a pod whose volume claim names a volume that another claim holds."
);

async fn run(world: &World) -> Result {
    let name = world.scoped("taken");
    let mut volume = fixtures::volume(&name, None);
    volume["spec"]["claimRef"] = json!({"namespace": world.scope().name, "name": "another"});
    world.create(volume).await?;
    world.create(fixtures::bound_volume_claim(&name)).await?;

    placement::check(world, [case("web").pods(|it| it.mount(&name)).no_node()]).await
}
