use crate::{
    placement::{self, case},
    prelude::*,
};

const TAINT: &str = "plumbline.test/dedicated";
const TEAM: &str = "plumbline.test/team";

pub const SCENARIO: Scenario = scenario!(
    Core,
    "A claim asks for room for just the daemons that can run on it, taking their limits where they state no requests."
);

async fn run(world: &World) -> Result {
    // A range, since the pod and the cluster's own daemons add a little.
    let cpus = |count: u64| count * 1000..count * 1000 + 900;
    let bare = |name| fixtures::daemon(name).containers(json!({}), []);
    let cases = [
        case("limits")
            .beside(bare("limited").limit("cpu", "1").another_container().limit("cpu", "1"))
            .asks_for(cpus(2)),
        case("init-limits")
            .beside(
                bare("preparing").init_containers([json!({"resources": {"limits": {"cpu": "2"}}})]),
            )
            .asks_for(cpus(2)),
        case("requests").beside(bare("bursting").cpu("1").limit("cpu", "3")).asks_for(cpus(1)),
        case("several").beside(bare("one").cpu("1")).beside(bare("two").cpu("1")).asks_for(cpus(2)),
        case("tainted")
            .pool(|it| it.taint(TAINT))
            .pods(|it| it.tolerate(TAINT))
            .beside(bare("tolerant").cpu("1").tolerate(TAINT))
            .beside(bare("intolerant").cpu("2"))
            .asks_for(cpus(1)),
        case("selected")
            .pool(|it| it.label(TEAM, "a"))
            .beside(bare("own-team").cpu("1").select(TEAM, "a"))
            .beside(bare("other-team").cpu("2").select(TEAM, "b"))
            .asks_for(cpus(1)),
    ];
    placement::check(world, cases).await
}
