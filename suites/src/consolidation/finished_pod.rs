use super::pod_activity::{consolidatable, waiting_pool};
use crate::prelude::*;

pub const SCENARIO: Scenario =
    scenario!(Aws, "A pod that finishes starts its node's wait for consolidation afresh.")
        .needs(&[FakeKubelets])
        .because("a real kubelet undoes a phase that another writes");

async fn run(world: &World) -> Result {
    let job = fixtures::workload("job").kind(WorkloadKind::Pod);
    let (_, _, node) = world.occupied_pool(waiting_pool().budget("0"), job).await?;
    let last = consolidatable(&node, None).await?;

    world.step("let the pod finish");
    let pod = world.object(Resource::pods(world.scope()), "job");
    pod.edit_status(|status| status["phase"] = "Succeeded".into()).await?;

    consolidatable(&node, last).await.map(drop)
}
