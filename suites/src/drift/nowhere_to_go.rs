use crate::prelude::*;

const TAINT: &str = "plumbline.test/starting";
const TEAM: &str = "plumbline.test/team";

pub const SCENARIO: Scenario = scenario!(
    Core,
    "A drifted node stays while its pod fits no new node, or only one that is still starting, and holds up no other pool meanwhile."
);

async fn run(world: &World) -> Result {
    let (pool, app) = (fixtures::on_demand, fixtures::workload);
    let (limited, relabelled, waiting, free) = futures::try_join!(
        world.occupied_pool(pool(), app("limited")),
        world.occupied_pool(pool().label(TEAM, "a"), app("relabelled").select(TEAM, "a")),
        world.occupied_pool(pool().budget("0"), app("waiting")),
        world.occupied_pool(pool(), app("free")),
    )?;
    let hopeless = world.deploy(app("hopeless").select("plumbline.test/absent", "a")).await?;
    world.pause(NOMINATION, "until no node is nominated for a pod").await;

    limited.0.change("a new label and no room", |it| it.label(TEAM, "b").limit("cpu", 0)).await?;
    relabelled.0.change("a label that its pod shuns", |it| it.label(TEAM, "b")).await?;
    waiting.0.change("a startup taint", |it| it.label(TEAM, "c").startup_taint(TAINT)).await?;
    world.deploy(app("newcomer").select(TEAM, "c")).await?;
    let [_, starting] = waiting.0.must_make_claims(2).await?.exactly()?;
    starting.reaches(Milestone::Registered).await?;
    waiting.0.set_budget("100%").await?;
    free.0.drift().await?;

    free.2.must_be_picked("whatever other pods lack a node").await?;
    world.pause(DRIFT_ROUND, "with nowhere for three pods to go").await;
    limited.2.check_undisturbed("while its pool is at its limit");
    relabelled.2.check_undisturbed("while its pod fits no new node");
    waiting.2.check_undisturbed("while the room for its pod is on a starting node");
    hopeless.delete().await?;
    limited.0.change("a limit with room", |it| it.limit("cpu", 100)).await?;
    starting.remove_taint(TAINT).await?;
    limited.2.must_be_picked("once its pool has room").await?;
    waiting.2.must_be_picked("once the other node is initialized").await?;
    world.expect_exercised(DRIFT_IS_ACTED_ON)
}
