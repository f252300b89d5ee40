use crate::{
    placement::{self, case},
    prelude::*,
};

pub const SCENARIO: Scenario =
    scenario!(Core, "No node is launched for a pod whose host port a daemon would take there.");

async fn run(world: &World) -> Result {
    let listening = |app: WorkloadSpec| app.host_port(8080, "TCP");
    let case = case("web").beside(listening(fixtures::daemon("agent"))).pods(listening);
    placement::check(world, [case.no_node()]).await
}
