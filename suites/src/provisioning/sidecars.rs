use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Core,
    "A claim is sized for a pod's peak: its sidecar beside its largest init container."
);

async fn run(world: &World) -> Result {
    let cpu = |amount| json!({"requests": {"cpu": amount}});
    let app = fixtures::web().cpu("500m").init_containers([
        json!({"resources": cpu("1"), "restartPolicy": "Always"}),
        json!({"resources": cpu("2")}),
    ]);
    world.node_pool(fixtures::on_demand()).await?;

    world.deploy(app).await?;

    let node = world.first_claim().await?;
    node.check_requests_cpu(3000..3500).await?;
    node.reaches(Milestone::Initialized).await.map(drop)
}
