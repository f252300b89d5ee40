use crate::prelude::*;

const REPLICAS: usize = 4;

pub const SCENARIO: Scenario = scenario!(
    Core,
    "Replicas that all want one host port get their nodes together, and not one in each round."
);

async fn run(world: &World) -> Result {
    world.default_class().await?;
    let app = fixtures::web().replicas(REPLICAS as u32).host_port(8080, "TCP");
    let app = world.deploy(app).await?;
    app.all_unschedulable().await?;

    let pool = world.node_pool(fixtures::on_demand()).await?;

    let nodes = pool.must_make_claims(REPLICAS).await?;
    let claims = try_join_all(nodes.iter().map(Node::claim)).await?;
    let mut made = Vec::from_iter(claims.iter().filter_map(|it| it.meta.created));
    made.sort();
    // A pod that one round leaves out waits 10 s for the next.
    let are_together = made.first().zip(made.last()).is_some_and(|(a, z)| *z < *a + secs(8));
    world.check("the claims are made in one round", are_together, made);
    app.ready().await.map(drop)
}
