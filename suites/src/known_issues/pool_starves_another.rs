use crate::prelude::*;

/// A pool takes this key for its template, and the API server then refuses each of its claims.
const TYPO: &str = "plumbline.test/not a key";

pub const SCENARIO: Scenario = scenario!(
    KnownIssues,
    "A drifted node is replaced although the replacements of an earlier drift in another pool keep failing (core#3080)."
);

async fn run(world: &World) -> Result {
    let (failing, _, stuck) =
        world.occupied_pool(fixtures::on_demand(), fixtures::workload("failing")).await?;
    let (sound, _, waiting) =
        world.occupied_pool(fixtures::on_demand(), fixtures::workload("sound")).await?;

    failing.change("an annotation that no claim may have", |it| it.annotation(TYPO, "")).await?;
    stuck.tainted().await?;
    sound.drift().await?;

    waiting.reaches(Milestone::Drifted).await?;
    let name = waiting.claim_name();
    let is_replaced = |view: &View| !view.cluster.claims.contains_key(name);
    world.pause_unless(mins(1), "for the second pool's turn", is_replaced).await?;
    let repair = json!({"spec": {"template": {"metadata": {"annotations": {TYPO: null}}}}});
    failing.object.patch(repair).await?;
    waiting.reaches_within(mins(1), Milestone::ClaimGone).await?;
    world.expect_exercised(NOTHING_STARVES)
}
