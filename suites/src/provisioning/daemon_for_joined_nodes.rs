use crate::{
    placement::{self, case},
    prelude::*,
};

pub const SCENARIO: Scenario = scenario!(
    Core,
    "A claim asks for room for daemons that select registered or initialized nodes, although it has neither label yet."
);

async fn run(world: &World) -> Result {
    let daemon = |name, label| fixtures::daemon(name).cpu("1").select(label, "true");
    let case = case("web")
        .beside(daemon("registered", keys::REGISTERED))
        .beside(daemon("initialized", keys::INITIALIZED));
    placement::check(world, [case.asks_for(2000..2900)]).await
}
