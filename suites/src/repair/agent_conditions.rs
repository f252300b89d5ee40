use crate::prelude::*;

const TOLERATIONS: [(&str, &str, Status, i64); 6] = [
    ("accelerator", "AcceleratedHardwareReady", Status::False, 10),
    ("storage", "StorageReady", Status::False, 30),
    ("network", "NetworkingReady", Status::False, 30),
    ("kernel", "KernelReady", Status::False, 30),
    ("runtime", "ContainerRuntimeReady", Status::False, 30),
    ("unreachable", Conditions::READY, Status::Unknown, 30),
];

pub const SCENARIO: Scenario = scenario!(
    Aws,
    "Each fault that the node agent reports, and a Ready condition that is Unknown, is tolerated for its time, to the second, and then repaired although a newer fault is not yet due."
)
.needs(&[FakeKubelets])
.feature_gates(&["NodeRepair"])
.since(1, 1);

async fn run(world: &World) -> Result {
    try_join_all(TOLERATIONS.map(|(name, condition, status, minutes)| async move {
        let (_, app, node) =
            world.occupied_pool(fixtures::on_demand(), fixtures::workload(name)).await?;
        if condition != "NetworkingReady" {
            world.faults().report(&node, ("NetworkingReady", Status::False), secs(0)).await?;
        }

        let reported = world.now();
        world.faults().report(&node, (condition, status), mins(minutes) - secs(8)).await?;

        let what = format!("is repaired for {condition}");
        let deleted = node.must(&what, node.reaches(Milestone::Deleting));
        let waited = deleted.await?.duration_since(reported);
        node.check(&format!("is tolerated for {minutes} minutes"), waited > secs(7), waited);
        node.gone().await?;
        app.ready().await
    }))
    .await?;
    world.expect_exercised(DELETION_HAS_CAUSE)
}
