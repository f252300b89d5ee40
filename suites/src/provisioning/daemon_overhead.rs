use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(Core, "A claim asks for room for the daemons that will land on its node, also when a LimitRange sets their requests.").needs(&[OwnController]).since(1, 1);

async fn run(world: &World) -> Result {
    let limits = json!([{"type": "Container", "defaultRequest": {"cpu": "1"}}]);
    let metadata = json!({"name": "defaults"});
    world.create(json!({"apiVersion": "v1", "kind": "LimitRange", "metadata": metadata, "spec": {"limits": limits}})).await?;
    let daemon = world.deploy(fixtures::daemon("daemon").containers(json!({}), [])).await?;
    // Karpenter learns what admission adds to a daemon from a pod of it, which it looks for as it
    // starts and then once a minute.
    world.occupied_pool(fixtures::on_demand(), fixtures::workload("first")).await?;
    // It may not fit on that node, if the provider has small ones.
    world.until_true("a pod of the daemon", |view| view.pods_of(daemon.name()).count() > 0).await?;
    world.restart_controller().await?;
    world.pause(secs(3), "for the controller to find the daemon's pod").await;

    let (_, _, node) =
        world.occupied_pool(fixtures::on_demand(), fixtures::workload("second").cpu("2")).await?;

    node.check_requests_cpu(3000..4000).await
}
