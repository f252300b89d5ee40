use crate::{
    placement::{self, case},
    prelude::*,
};

pub const SCENARIO: Scenario =
    scenario!(Core, "A pod that only prefers some host by its name gets a node all the same.");

async fn run(world: &World) -> Result {
    let gone = expression(keys::HOSTNAME, "In", &["a-node-that-is-gone"]);
    placement::check(world, [case("web").pods(|it| it.prefer(50, gone))]).await
}
