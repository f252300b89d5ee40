use crate::prelude::*;

const LABEL: &str = "node-restriction.kubernetes.io/team";
const ANNOTATION: &str = "plumbline.test/note";

pub const SCENARIO: Scenario = scenario!(
    Core,
    "A node carries its pool's annotations, and labels that a kubelet may not set."
);

async fn run(world: &World) -> Result {
    let pool = fixtures::on_demand().label(LABEL, "a").annotation(ANNOTATION, "b");
    let app = fixtures::web().kind(WorkloadKind::Pod);
    let (_, _, node) = world.occupied_pool(pool, app).await?;

    node.check_label(LABEL, "a").await?;
    let joined = node.node_when("exist", |_| true).await?;
    let note = joined.meta.annotation(ANNOTATION);
    node.check("has the pool's annotation", note == Some("b"), note);
    world.expect_exercised(NODE_SYNCED_AT_REGISTRATION)
}
