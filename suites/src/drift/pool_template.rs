use crate::prelude::*;

type Edit = fn(PoolSpec) -> PoolSpec;

const TAINT: &str = "plumbline.test/dedicated";
const EDITS: [(&str, Edit, &str); 5] = [
    ("label", |pool| pool.label("team", "b"), "NodePoolDrifted"),
    ("annotation", |pool| pool.annotation("plumbline.test/note", "b"), "NodePoolDrifted"),
    ("taint", |pool| pool.taint(TAINT), "NodePoolDrifted"),
    ("lifetime", |pool| pool.expire_after(mins(600)), "NodePoolDrifted"),
    ("requirement", |pool| pool.require("plumbline.test/tier", &["b"]), "RequirementsDrifted"),
];

pub const SCENARIO: Scenario = scenario!(
    Core,
    "A new label, annotation, taint, lifetime or requirement drifts a pool's nodes, which a protected pod holds back until it lets go."
);

async fn run(world: &World) -> Result {
    try_join_all(EDITS.map(|(name, edit, reason)| async move {
        let app = fixtures::workload(name).tolerate(TAINT).protected();
        let (pool, app, old) = world.occupied_pool(fixtures::on_demand(), app).await?;

        pool.change(&format!("another {name}"), edit).await?;
        old.check_drifts_as(reason).await?;
        world.pause(DRIFT_ROUND, "with the pod protected").await;
        old.check_undisturbed("while its pod is protected");
        app.unprotect().await?;

        old.gone().await?;
        app.ready().await
    }))
    .await?;
    world.expect_exercised(PROTECTED_POD_SPARES_NODE)
}
