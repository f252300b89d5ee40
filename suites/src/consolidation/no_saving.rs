use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Aws,
    "A node is not exchanged at an equal price, from spot to spot, below its pool's minValues, against its pool's policy, or under a protected pod."
)
.needs(&[FakeCloud])
.because(EXACT_PRICES);

async fn run(world: &World) -> Result {
    let eager = |pool: PoolSpec| pool.consolidate(Consolidate::WhenEmptyOrUnderutilized);
    let (on_demand, app) = (|| eager(fixtures::on_demand()), fixtures::workload);
    let sizes = ["c5.large", "c5.xlarge", "c5.2xlarge"];
    let choosy = on_demand().require_choice(keys::INSTANCE_TYPE, &sizes, 2);
    let only_empty = fixtures::on_demand().consolidate(Consolidate::WhenEmpty);
    let bounded = on_demand().termination_grace(secs(30));
    let (cheapest, spot, choosy, only_empty, protected) = futures::try_join!(
        world.occupied_pool(on_demand(), app("cheapest")),
        arrange::oversized(world, eager(fixtures::spot()), app("spot"), 8),
        arrange::oversized(world, choosy, app("choosy"), 2),
        arrange::oversized(world, only_empty, app("only-empty"), 2),
        arrange::oversized(world, bounded, app("protected").protected(), 2),
    )?;

    world.pause(NOMINATION, "until no node is nominated for a pod").await;
    // A lapsed nomination does not make the controller look again, and a change to any pool does.
    cheapest.0.set_budget("99%").await?;
    world.pause(CONSOLIDATION_ROUND, "for an exchange that should not come").await;

    cheapest.2.check_undisturbed("when no type is cheaper");
    spot.2.check_undisturbed("without the gate SpotToSpotConsolidation");
    choosy.2.check_undisturbed("when too few types are cheaper");
    only_empty.2.check_undisturbed("under WhenEmpty");
    protected.2.check_undisturbed("while its pod is protected, deadline or not");
    only_empty.0.consolidate().await?;
    only_empty.2.must_be_picked("once its pool's policy allows").await
}
