use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Core,
    "A volume that never detaches holds its node until the termination deadline, and no longer."
)
.needs(&[NoVolumeDriver])
.since(1, 1);

async fn run(world: &World) -> Result {
    let volume = arrange::bound_volume(world, "stuck", None).await?;
    let pool = fixtures::on_demand().termination_grace(secs(15));
    let (pool, _, node) = world.occupied_pool(pool, fixtures::web().mount(&volume)).await?;
    let attachment = super::attachments_hold_node::attach(world, &volume).await?;
    attachment.patch(json!({"metadata": {"finalizers": ["plumbline.test/attacher"]}})).await?;

    pool.delete().await?;

    let deleted = node.deletion_stamp().await?;
    let held_for = node.reaches(Milestone::NodeGone).await?.duration_since(deleted);
    node.check("waits for its volume until the deadline", held_for >= secs(15), held_for);
    node.gone().await?;
    attachment.patch(json!({"metadata": {"finalizers": null}})).await?;
    world.expect_exercised(DELETION_FINISHES)
}
