use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Aws,
    "A consolidation is called off when a new pod takes the room that it counted on, and once that pod has left, the node with fewer pods goes."
)
.needs(&[FakeCloud])
.because(EXACT_FIT);

async fn run(world: &World) -> Result {
    // An m5.large offers 1930m.
    let pool = fixtures::on_demand().instance_types(&["m5.large"]).budget("0");
    let pool = world.node_pool(pool.consolidate(Consolidate::WhenEmptyOrUnderutilized)).await?;
    let filler = world.deploy(fixtures::workload("filler").cpu("1200m")).await?;
    let busier = filler.ready().await?.only_node()?;
    world.deploy(fixtures::workload("pair").replicas(2).cpu("350m")).await?.ready().await?;
    let single = world.deploy(fixtures::workload("single").cpu("700m")).await?;
    let quieter = single.ready().await?.only_node()?;
    filler.scale(0).await?;
    let newcomer = world.deploy(fixtures::workload("newcomer").replicas(0).cpu("1")).await?;
    world.pause(NOMINATION, "until no node is nominated for a pod").await;

    let change = arrange::during_decision(world, &[&pool], async {
        newcomer.scale(1).await?;
        newcomer.ready().await.map(drop)
    })
    .await?;

    for node in [&busier, &quieter] {
        change.check_spares(node, "once its pods no longer fit on the other")?;
    }
    newcomer.scale(0).await?;
    pool.claims_made().must_have_one_picked("once there is room again").await?;
    busier.check_undisturbed("while a node with fewer pods can go");
    pool.has_nodes(1).await?;
    world.expect_exercised(ONLY_ELIGIBLE_DISRUPTED)
}
