use crate::{
    placement::{self, case},
    prelude::*,
};

pub const SCENARIO: Scenario = scenario!(
    Aws,
    "Pods get the cheapest type that holds them, to the last millicore and mebibyte, and none if no type does."
)
.needs(&[FakeCloud])
.because(EXACT_FIT);

async fn run(world: &World) -> Result {
    // A c5.large offers 1930m, 3114Mi and 17Gi.
    let (small, large) = ("c5.large", "c5.xlarge");
    let asking = |name, resource, quantity| {
        let case = case(name).pool(|it| it.instance_types(&[small, large]));
        case.pods(|it| it.request(resource, quantity))
    };
    let pair = |name, cpu| {
        case(name).pool(|it| it.instance_types(&[small])).pods(|it| it.replicas(2).cpu(cpu))
    };
    let cases = [
        case("cheapest").gets(keys::INSTANCE_TYPE, "c6g.large"),
        asking("all-cpu", "cpu", "1930m").gets(keys::INSTANCE_TYPE, small),
        asking("more-cpu", "cpu", "1000m")
            .pods(|it| it.another_container().cpu("931m"))
            .gets(keys::INSTANCE_TYPE, large),
        asking("all-memory", "memory", "3114Mi").gets(keys::INSTANCE_TYPE, small),
        asking("more-memory", "memory", "3115Mi").gets(keys::INSTANCE_TYPE, large),
        asking("more-disk", "ephemeral-storage", "17409Mi").no_node(),
        asking("high-limit", "cpu", "1")
            .pods(|it| it.limit("cpu", "3"))
            .gets(keys::INSTANCE_TYPE, small),
        pair("halves", "965m"),
        pair("more-than-halves", "966m").nodes(2),
        case("gpu")
            .pods(|it| it.limit("nvidia.com/gpu", "1"))
            .gets(keys::INSTANCE_TYPE, "g4dn.xlarge"),
    ];
    placement::check(world, cases).await
}
