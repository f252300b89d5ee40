use crate::{
    placement::{self, case},
    prelude::*,
};

const TEAM: &str = "plumbline.test/team";

pub const SCENARIO: Scenario = scenario!(
    Core,
    "A claim asks for room for a daemon that only the second of its affinity terms lets onto the node."
);

async fn run(world: &World) -> Result {
    let team = |name| expression(TEAM, "In", &[name]);
    let daemon = fixtures::daemon("agent").cpu("1").term([team("b")]).term([team("a")]);
    let case = case("web").pool(|it| it.label(TEAM, "a")).beside(daemon);
    placement::check(world, [case.asks_for(1000..1900)]).await
}
