use crate::prelude::*;

const TAINT: &str = "plumbline.test/starting";

pub const SCENARIO: Scenario = scenario!(
    Core,
    "A claim is initialized only once its startup taint is gone, and causes no second node meanwhile."
);

async fn run(world: &World) -> Result {
    world.node_pool(fixtures::on_demand().startup_taint(TAINT)).await?;
    let app = world.deploy(fixtures::web()).await?;
    let node = world.first_claim().await?;
    node.reaches(Milestone::Registered).await?;
    node.reaches(Milestone::NodeReady).await?;

    world.pause(secs(12), "with the startup taint in place").await;
    node.check_not_yet(Milestone::Initialized, "under its startup taint");
    node.remove_taint(TAINT).await?;

    app.ready().await?;
    world.check_eq("the pod caused one claim", world.look(|view| view.claims_ever().count()), 1);
    world.expect_exercised(INITIALIZED_ONLY_WHEN_READY)
}
