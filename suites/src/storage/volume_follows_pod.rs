use crate::prelude::*;

/// Kubernetes forces a volume off a vanished node only after six minutes.
const CLEAN_MOVE: jiff::SignedDuration = mins(5);

pub const SCENARIO: Scenario =
    scenario!(Aws, "An EBS volume detaches cleanly from a deleted node and follows its pod.")
        .needs(&[RealNodes]);

async fn run(world: &World) -> Result {
    let class = world.scoped("ebs");
    world.create(fixtures::storage_class(&class)).await?;
    world.create(fixtures::volume_claim("data", &class)).await?;
    let app = fixtures::web().kind(WorkloadKind::StatefulSet).mount("data");
    let (_, app, old) = world.occupied_pool(fixtures::on_demand(), app).await?;

    old.delete_claim().await?;

    let stopped = app.stopping().await?;
    app.ready_besides(&old).await?;
    let down_for = world.now().duration_since(stopped);
    world.check("the pod is back without a forced detach", down_for < CLEAN_MOVE, down_for);
    old.gone().await?;
    world.expect_exercised(DRAINED_BEFORE_TERMINATE)
}
