use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(Core, "A node has room for the daemons that will land on it, also when a LimitRange sets their requests.").needs(&[WholeCluster]).since(1, 1);

async fn run(world: &World) -> Result {
    let limits = json!([{"type": "Container", "defaultRequest": {"cpu": "1"}}]);
    let metadata = json!({"name": "defaults"});
    world.create(json!({"apiVersion": "v1", "kind": "LimitRange", "metadata": metadata, "spec": {"limits": limits}})).await?;
    let daemon = world.deploy(fixtures::daemon("daemon").containers(json!({}), [])).await?;
    // Karpenter learns what admission adds to a daemon from a pod of it, so one has to exist.
    let (_, _, first) =
        world.occupied_pool(fixtures::on_demand(), fixtures::workload("first").cpu("1")).await?;
    world.until_true("a pod of the daemon", |view| view.pods_of(daemon.name()).count() > 0).await?;
    world.restart_controller().await?;

    world.occupied_pool(fixtures::on_demand(), fixtures::workload("second").cpu("2")).await?;

    world.claim_besides(&[&first]).await?.check_requests_cpu("3").await
}
