use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Faults,
    "Deleting a Node that has no provider id does not delete a claim that has none yet."
)
.needs(&[Aws, FakeCloud, WholeCluster]);

async fn run(world: &World) -> Result {
    let pool = world.node_pool(fixtures::on_demand()).await?;
    let refusal = Fault::cloud_call("CreateFleet", FaultEffect::refuse(400, "PendingVerification"));
    let refusals = world.faults().until_healed(refusal).await?;
    let app = world.deploy(fixtures::web()).await?;
    let unlaunched = world.first_claim().await?;
    refusals.struck().await?;

    let name = world.scoped("unrelated");
    let labels = json!({keys::NODE_CLASS: world.scoped(fixtures::DEFAULT_CLASS), keys::NODE_POOL: pool.name()});
    let metadata =
        json!({"name": name, "labels": labels, "finalizers": [keys::TERMINATION_FINALIZER]});
    let unrelated =
        world.create(json!({"apiVersion": "v1", "kind": "Node", "metadata": metadata})).await?;
    unrelated.delete().await?;
    world.pause(secs(4), "for a deletion that should not come").await;

    unrelated.patch_if_present(json!({"metadata": {"finalizers": null}})).await?;
    refusals.heal().await?;
    app.ready().await?;
    unlaunched.check_not_yet(Milestone::Deleting, "along with an unrelated Node");
    Ok(())
}
