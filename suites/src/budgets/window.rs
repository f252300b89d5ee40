use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Core,
    "A scheduled budget of zero holds back drift during its window, and no longer once the window has closed."
);

async fn run(world: &World) -> Result {
    let (pool, app, old) = world.occupied_pool(fixtures::on_demand(), fixtures::web()).await?;
    // A schedule counts in minutes, so the window closes on the first one that leaves time to test it.
    let second = (world.now() + DRIFT_ROUND + secs(5)).as_second();
    let closes = jiff::Timestamp::from_second((second / 60 + 1) * 60)?;
    let schedule = (closes - mins(10)).strftime("%-M %-H * * *").to_string();
    let budgets = json!([{"nodes": "0", "schedule": schedule, "duration": "10m"}]);
    pool.change(&format!("no disruption until {closes}"), |pool| pool.budgets(budgets)).await?;

    pool.drift().await?;

    old.must_be_picked("once the window has closed").await?;
    let picked = world.claim_besides(&[&old]).await?.reaches(Milestone::Created).await?;
    old.check("is picked only after the window", picked >= closes, picked);
    old.gone().await?;
    app.ready().await?;
    world.expect_exercised(BUDGET_RESPECTED)
}
