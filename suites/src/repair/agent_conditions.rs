use crate::prelude::*;

const TOLERATIONS: [(&str, &str, i64); 5] = [
    ("accelerator", "AcceleratedHardwareReady", 10),
    ("storage", "StorageReady", 30),
    ("network", "NetworkingReady", 30),
    ("kernel", "KernelReady", 30),
    ("runtime", "ContainerRuntimeReady", 30),
];

pub const SCENARIO: Scenario = scenario!(Aws, "Each fault that the node agent reports is tolerated for its time, to the second, and then repaired.").needs(&[FakeKubelets]).feature_gates(&["NodeRepair"]).since(1, 1);

async fn run(world: &World) -> Result {
    try_join_all(TOLERATIONS.map(|(name, condition, minutes)| async move {
        let (_, app, node) =
            world.occupied_pool(fixtures::on_demand(), fixtures::workload(name)).await?;
        let reported = world.now();

        world.faults().report(&node, (condition, Status::False), mins(minutes) - secs(8)).await?;

        let waited = node.reaches(Milestone::Deleting).await?.duration_since(reported);
        node.check(&format!("is tolerated for {minutes} minutes"), waited > secs(7), waited);
        node.gone().await?;
        app.ready().await
    }))
    .await?;
    world.expect_exercised(DELETION_HAS_CAUSE)
}
