use crate::prelude::*;

const TAINT: &str = "plumbline.test/dedicated";

pub const SCENARIO: Scenario = scenario!(
    Core,
    "A claim with no pool gets a Node that has its labels, annotations and taints, and takes it along when deleted."
);

async fn run(world: &World) -> Result {
    world.default_class().await?;
    let like = fixtures::on_demand().label("team", "a").annotation("plumbline.test/note", "b");
    let node = world.claim(like.taint(TAINT), json!({"cpu": "3"})).await?;

    node.reaches(Milestone::Initialized).await?;
    let joined =
        node.node_when("be initialized", |it| it.meta.label(keys::INITIALIZED).is_some()).await?;
    node.check_label("team", "a").await?;
    let note = joined.meta.annotation("plumbline.test/note");
    node.check("passes on its annotation", note == Some("b"), note);
    node.check("passes on its taint", joined.has_taint(TAINT), &joined.taints);
    let room = arrange::millicores(&node).await?;
    node.check("gets room for its request", room >= Some(3000), room);

    node.delete_claim().await?;
    node.gone().await?;
    world.expect_exercised(NODE_SYNCED_AT_REGISTRATION)
}
