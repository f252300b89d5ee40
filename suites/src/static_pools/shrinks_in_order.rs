use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Core,
    "A shrinking static pool gives up the node with only a daemon first, and the one with a protected pod last, though it has fewer pods."
)
.feature_gates(&["StaticCapacity"])
.since(1, 8);

async fn run(world: &World) -> Result {
    let pool = world.node_pool(fixtures::on_demand().replicas(3)).await?;
    let [protected, occupied, empty] = pool.must_have_nodes(3).await?.exactly()?;
    world.deploy(fixtures::daemon("daemon").replicas(3)).await?.ready().await?;
    for (app, node) in [
        (fixtures::workload("protected").protected(), &protected),
        (fixtures::workload("one"), &occupied),
        (fixtures::workload("two"), &occupied),
    ] {
        let app = app
            .kind(WorkloadKind::Pod)
            .select(keys::HOSTNAME, &node.label(keys::HOSTNAME).await?.unwrap_or_default());
        world.deploy(app).await?.ready().await?;
    }

    pool.change("two replicas", |pool| pool.replicas(2)).await?;
    pool.must_have_nodes(2).await?;
    empty.check(
        "goes first",
        empty.reached(Milestone::ClaimGone).is_some(),
        empty.reached(Milestone::ClaimGone),
    );
    pool.change("one replica", |pool| pool.replicas(1)).await?;
    pool.must_have_nodes(1).await?;

    protected.check_undisturbed("while other nodes can go");
    Ok(())
}
