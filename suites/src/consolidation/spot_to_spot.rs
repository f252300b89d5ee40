use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Aws,
    "With its gate on, a spot node is exchanged for spot when fifteen types are cheaper, and not when fourteen are."
)
.needs(&[FakeCloud])
.because(EXACT_PRICES)
.feature_gates(&["SpotToSpotConsolidation"]);

async fn run(world: &World) -> Result {
    let cheaper = ["c5", "c6a", "m5", "m6a", "r5"]
        .map(|family| ["large", "xlarge", "2xlarge"].map(|size| format!("{family}.{size}")));
    let with_choice = |name, count| {
        let cheaper = cheaper.as_flattened().iter().take(count).map(String::as_str);
        let types = Vec::from_iter(cheaper.chain(["r5.4xlarge"]));
        let pool = fixtures::spot().instance_types(&types).budget("0");
        let pool = pool.consolidate(Consolidate::WhenEmptyOrUnderutilized);
        arrange::oversized(world, pool, fixtures::workload(name), 8)
    };
    let ((wide, app, exchanged), (narrow, _, kept)) =
        futures::try_join!(with_choice("fifteen", 15), with_choice("fourteen", 14))?;
    world.pause(NOMINATION, "until no node is nominated for a pod").await;

    futures::try_join!(narrow.set_budget("100%"), wide.set_budget("100%"))?;

    exchanged.check_disrupted_as("Underutilized").await?;
    app.ready().await?.only_node()?.check_label(keys::CAPACITY_TYPE, "spot").await?;
    world.pause(secs(5), "for a second decision to fall due").await;
    kept.check_undisturbed("with fourteen cheaper types");
    world.expect_exercised(REPLACEMENT_BEFORE_DRAIN)
}
