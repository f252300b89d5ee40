use crate::{
    placement::{self, case},
    prelude::*,
};

pub const SCENARIO: Scenario = scenario!(
    Aws,
    "A soft eviction threshold takes nothing from the room that a node is expected to have."
);

async fn run(world: &World) -> Result {
    let kubelet = json!({
        "evictionSoft": {"memory.available": "2Gi"},
        "evictionSoftGracePeriod": {"memory.available": "1m"},
    });
    world.node_class("soft", json!({"kubelet": kubelet})).await?.ready().await?;
    let case = case("web").pool(|it| it.class("soft").instance_types(&["c5.large"]));
    placement::check(world, [case.pods(|it| it.request("memory", "2Gi"))]).await
}
