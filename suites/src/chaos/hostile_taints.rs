use crate::prelude::*;

const TAINT: &str = "plumbline.test/hostile";
const ROUNDS: usize = 3;

pub const SCENARIO: Scenario = scenario!(
    Core,
    "When every new node is tainted so that its pod must leave, the abandoned nodes are removed again."
);

async fn run(world: &World) -> Result {
    let pool = world.node_pool(fixtures::on_demand().consolidate(Consolidate::WhenEmpty)).await?;
    let app = world.deploy(fixtures::web()).await?;
    let mut node = app.ready().await?.only_node()?;

    for _ in 0..ROUNDS {
        node.add_taint(TAINT, "NoExecute").await?;
        node = app.ready_besides(&node).await?.only_node()?;
    }

    pool.has_nodes(1).await?;
    let claims = world.look(|view| view.claims_ever().count());
    world.check_eq("each taint costs one node", claims, ROUNDS + 1);
    world.expect_exercised(ONLY_ELIGIBLE_DISRUPTED)
}
