use crate::{
    placement::{self, case},
    prelude::*,
};

pub const SCENARIO: Scenario =
    scenario!(Core, "No node is launched for a pod whose volume claim is being deleted.");

async fn run(world: &World) -> Result {
    let name = arrange::bound_volume(world, "data", None).await?;
    let claim = world.object(Resource::new("v1", "PersistentVolumeClaim", world.scope()), &name);
    claim.patch(json!({"metadata": {"finalizers": ["plumbline.test/backup"]}})).await?;
    claim.delete().await?;

    let outcome = placement::check(world, [case("web").pods(|it| it.mount(&name)).no_node()]).await;

    claim.patch(json!({"metadata": {"finalizers": null}})).await?;
    outcome
}
