use crate::prelude::*;

const TIER: &str = "plumbline.test/tier";
const TAINTS: [&str; 2] = ["plumbline.test/first", "plumbline.test/second"];
const BY_TEMPLATE: Option<&str> = Some("NodePoolDrifted");
const BY_REQUIREMENTS: Option<&str> = Some("RequirementsDrifted");

pub const SCENARIO: Scenario = scenario!(
    Core,
    "A node drifts on an edit to its pool's template that it does not meet, and no longer once that is undone, but never on weight, limits, disruption or a wider requirement."
);

async fn run(world: &World) -> Result {
    let untainted = || fixtures::on_demand().named("web").budget("0").require(TIER, &["a"]);
    let unlabelled = || untainted().taint(TAINTS[0]).taint(TAINTS[1]);
    let base = || unlabelled().label("team", "a");
    let app = TAINTS.into_iter().fold(fixtures::web(), WorkloadSpec::tolerate);
    let (pool, _, node) = world.occupied_pool(base(), app).await?;
    let reordered = untainted().taint(TAINTS[1]).taint(TAINTS[0]).label("team", "a");
    let behaviour = base().weight(7).limit("cpu", 500).consolidate(Consolidate::WhenEmpty);
    let edits = [
        ("another weight, limit and policy", behaviour, None),
        ("its taints in another order", reordered, None),
        ("a wider requirement", base().require(TIER, &["b", "a"]), None),
        ("another value excluded", base().require_that(TIER, "NotIn", &["b"]), None),
        ("a third taint", base().taint("plumbline.test/third"), BY_TEMPLATE),
        ("a startup taint", base().startup_taint("plumbline.test/starting"), BY_TEMPLATE),
        ("a termination grace", base().termination_grace(mins(5)), BY_TEMPLATE),
        ("no label", unlabelled(), BY_TEMPLATE),
        ("another required value", base().require(TIER, &["b"]), BY_REQUIREMENTS),
        ("the node's value excluded", base().require_that(TIER, "NotIn", &["a"]), BY_REQUIREMENTS),
    ];

    for (edit, spec, reason) in edits {
        rewrite(world, &pool, edit, &spec).await?;
        if reason.is_none() {
            world.pause(secs(2), "for a drift that should not come").await;
            node.check_not_yet(Milestone::Drifted, &format!("from {edit}"));
            continue;
        }
        node.must(&format!("drifts from {edit}"), drift_is(world, &node, reason)).await?;
        rewrite(world, &pool, "what it was", &base()).await?;
        node.must(&format!("recovers once {edit} is undone"), drift_is(world, &node, None)).await?;
    }
    Ok(())
}

/// Unlike [`Pool::change`], this also takes fields away.
async fn rewrite(world: &World, pool: &Pool<'_>, what: &str, spec: &PoolSpec) -> Result {
    world.step(format!("change pool {} to {what}", pool.name()));
    let manifest = world.pool_manifest(spec);
    pool.object.edit(|stored| stored["spec"] = manifest["spec"].clone()).await
}

async fn drift_is(world: &World, node: &Node<'_>, reason: Option<&str>) -> Result {
    let name = node.claim_name();
    let what = format!("{name} to be {}", reason.unwrap_or("rid of its drift"));
    let matches = |view: &View| {
        view.cluster.claims.get(name).is_some_and(|claim| {
            claim.conditions.get(Conditions::DRIFTED).map(|it| it.reason.as_str()) == reason
        })
    };
    world.until_true(&what, matches).await
}
