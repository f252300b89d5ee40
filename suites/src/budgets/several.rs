use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Core,
    "Of a pool's budgets the smallest counts, for each reason that it lists, and one for other reasons or another time of day does not."
);

async fn run(world: &World) -> Result {
    let zero_for = |reasons: [&str; 2]| json!({"nodes": "0", "reasons": reasons});
    let among_others = |reasons| {
        let budgets = json!([{"nodes": "100%"}, zero_for(reasons), {"nodes": "5"}]);
        fixtures::on_demand().budgets(budgets).consolidate(Consolidate::WhenEmptyOrUnderutilized)
    };
    // Its window closed about ten minutes ago.
    let schedule = (world.now() - mins(20)).strftime("%-M %-H * * *").to_string();
    let past = json!({"nodes": "0", "schedule": schedule, "duration": "10m"});
    let open = fixtures::on_demand().budgets(json!([past, zero_for(["Empty", "Underutilized"])]));
    let app = fixtures::workload;
    let (drifting, emptying, (.., oversized), free) = futures::try_join!(
        world.occupied_pool(among_others(["Underutilized", "Drifted"]), app("drifting")),
        world.occupied_pool(among_others(["Underutilized", "Empty"]), app("emptying")),
        arrange::oversized(world, among_others(["Empty", "Underutilized"]), app("oversized"), 2),
        world.occupied_pool(open, app("free")),
    )?;
    world.pause(NOMINATION, "until no node is nominated for a pod").await;

    drifting.0.drift().await?;
    emptying.1.scale(0).await?;
    drifting.2.reaches(Milestone::Drifted).await?;
    // Nodes are taken in the order in which they drifted, counted in whole seconds.
    world.pause(secs(1), "so that the node with no budget comes first").await;
    free.0.drift().await?;

    world.pause(CONSOLIDATION_ROUND, "under the budgets of zero").await;
    free.2.must_be_picked("while no budget applies to drift").await?;
    drifting.2.check_undisturbed("while a budget for drift is zero");
    emptying.2.check_undisturbed("while a budget for empty nodes is zero");
    oversized.check_undisturbed("while a budget for underused nodes is zero");
    world.expect_exercised(BUDGET_RESPECTED)
}
