use crate::prelude::*;

pub const SCENARIO: Scenario =
    scenario!(Aws, "The API server refuses pools and node classes that make no sense.");

async fn run(world: &World) -> Result {
    let pool = fixtures::on_demand;
    let budget = |budget| world.pool_manifest(&pool().budgets(json!([budget])));
    let class = |changes| world.class_manifest("class", changes);
    for (fault, manifest) in [
        ("a negative budget", budget(json!({"nodes": "-1"}))),
        ("a budget over 100%", budget(json!({"nodes": "101%"}))),
        ("a schedule with no duration", budget(json!({"nodes": "1", "schedule": "@daily"}))),
        ("a reserved label", world.pool_manifest(&pool().label(keys::NODE_POOL, "other"))),
        ("a requirement with no values", world.pool_manifest(&pool().require("team", &[]))),
        (
            "too few values to choose from",
            world.pool_manifest(&pool().require_choice("team", &["a"], 2)),
        ),
        ("a weight of 101", world.pool_manifest(&pool().weight(101))),
        ("both a role and a profile", class(json!({"role": "a", "instanceProfile": "b"}))),
        ("no subnet selector", class(json!({"subnetSelectorTerms": []}))),
        ("an unknown image alias", class(json!({"amiSelectorTerms": [{"alias": "plan9@latest"}]}))),
        ("a reserved tag", class(json!({"tags": {keys::NODE_POOL: "other"}}))),
    ] {
        let answer = world.try_create(manifest).await?;
        world.check(&format!("{fault} is refused"), answer.is_err(), answer.as_ref().err());
        if let Ok(accepted) = answer {
            accepted.delete().await?;
        }
    }
    world.node_pool(pool()).await.map(drop)
}
