use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Aws,
    "Repair holds off while more than a fifth of a pool, rounded up, is unhealthy, whatever the state of other pools."
)
.feature_gates(&["NodeRepair"])
.since(1, 2);

async fn run(world: &World) -> Result {
    let (five, six) = futures::try_join!(nodes(world, "five", 5), nodes(world, "six", 6))?;
    let (broken, healthy) = (("KernelReady", Status::False), ("KernelReady", Status::True));
    let ([recovering, sick, ..], [ailing, repaired, ..]) =
        (five.exactly::<5>()?, six.exactly::<6>()?);

    for (recent, overdue) in [(&recovering, &sick), (&ailing, &repaired)] {
        world.faults().report(recent, broken, secs(0)).await?;
        world.faults().report(overdue, broken, mins(31)).await?;
    }

    repaired
        .must("is repaired with two of six unhealthy", repaired.reaches(Milestone::Deleting))
        .await?;
    world.pause(secs(5), "with two of five nodes unhealthy").await;
    sick.check_undisturbed("while too much of its pool is unhealthy");
    world.faults().report(&recovering, healthy, secs(0)).await?;
    // Left to itself, the controller would look again only after five minutes.
    world.faults().report(&sick, ("StorageReady", Status::False), mins(31)).await?;
    sick.must("is repaired with one of five unhealthy", sick.reaches(Milestone::Deleting)).await?;
    sick.gone().await?;
    recovering.check_undisturbed("after it has recovered");
    ailing.check_undisturbed("while its fault is tolerated");
    Ok(())
}

async fn nodes<'w>(world: &'w World, name: &'static str, count: u32) -> Result<Nodes<'w>> {
    let pool = world.node_pool(fixtures::on_demand().named(name)).await?;
    let app = fixtures::workload(name).replicas(count).one_per_node();
    world.deploy(app.select(keys::NODE_POOL, pool.name())).await?.ready().await
}
