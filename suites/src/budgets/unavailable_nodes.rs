use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Faults,
    "A node that is not Ready, or is being deleted, uses up one node of its own pool's budget until it is back."
)
.needs(&[FakeKubelets]);

async fn run(world: &World) -> Result {
    let (unready, unknown, deleting, roomy) = futures::try_join!(
        two_nodes(world, "unready", "1"),
        two_nodes(world, "unknown", "1"),
        two_nodes(world, "deleting", "1"),
        two_nodes(world, "roomy", "2"),
    )?;
    let sick = [(&unready, Status::False), (&unknown, Status::Unknown), (&roomy, Status::False)];
    for (pair, status) in sick {
        // Long enough for a repair, which is switched off.
        world.faults().report(&pair.nodes[0], (Conditions::READY, status), mins(31)).await?;
    }
    deleting.app.protect_on(&deleting.nodes[0]).await?;
    world.pause(secs(31), "until no decision can rest on an earlier state").await;
    deleting.nodes[0].delete_claim().await?;
    world.pause(SKEW, "for the controller to see the deletion").await;
    let all = [&unready, &unknown, &deleting, &roomy];

    try_join_all(all.map(|pair| pair.pool.drift())).await?;

    roomy.nodes.must_have_one_picked("under a budget of two").await?;
    world.pause(DRIFT_ROUND, "with the budgets of one used up").await;
    unready.nodes.check_undisturbed("while a node of its pool is not Ready");
    unknown.nodes.check_undisturbed("while a node of its pool is unreachable");
    deleting.nodes[1].check_undisturbed("while a node of its pool is being deleted");
    world.faults().report(&unready.nodes[0], (Conditions::READY, Status::True), secs(0)).await?;
    unready.nodes.must_have_one_picked("once all of them are Ready").await?;
    try_join_all(all.map(|pair| pair.pool.set_budget("0"))).await?;
    deleting.app.unprotect().await?;
    world.expect_exercised(BUDGET_RESPECTED)
}

struct Pair<'w> {
    pool: Pool<'w>,
    app: App<'w>,
    nodes: Nodes<'w>,
}

async fn two_nodes<'w>(world: &'w World, name: &'static str, budget: &str) -> Result<Pair<'w>> {
    let pool = world.node_pool(fixtures::on_demand().named(name).budget(budget)).await?;
    let app = fixtures::workload(name).replicas(2).one_per_node();
    let app = world.deploy(app.select(keys::NODE_POOL, pool.name())).await?;
    let nodes = app.ready().await?;
    Ok(Pair { pool, app, nodes })
}
