use crate::{
    placement::{self, case},
    prelude::*,
};

pub const SCENARIO: Scenario = scenario!(
    Aws,
    "A pod's required terms are tried in order and its preferences by weight, and a preference that cannot be met costs it no node."
)
.uses_three_zones();

async fn run(world: &World) -> Result {
    let zones = arrange::zones(world).await?;
    let [_, b, c] = zones.each_ref().map(String::as_str);
    let nowhere = "nowhere-1a";
    let zone = |name| expression(keys::ZONE, "In", &[name]);
    let unmet_spread = json!({"topologySpreadConstraints": [{
        "maxSkew": 1,
        "topologyKey": "plumbline.test/rack",
        "whenUnsatisfiable": "ScheduleAnyway",
        "labelSelector": fixtures::workload("soft-spread").selector(),
    }]});
    let cases = [
        case("first-term").pods(|it| it.term([zone(c)]).term([zone(b)])).gets(keys::ZONE, c),
        case("last-term")
            .pods(|it| it.term([zone(nowhere)]).term([zone("nowhere-1b")]).term([zone(b)]))
            .gets(keys::ZONE, b),
        case("no-term").pods(|it| it.term([zone(nowhere)]).term([zone("nowhere-1b")])).no_node(),
        case("with-selector")
            .pods(|it| it.select(keys::ARCHITECTURE, "amd64").term([zone(b)]))
            .gets(keys::ARCHITECTURE, "amd64")
            .gets(keys::ZONE, b),
        case("heaviest").pods(|it| it.prefer(10, zone(b)).prefer(90, zone(c))).gets(keys::ZONE, c),
        case("next-heaviest")
            .pods(|it| it.prefer(10, zone(b)).prefer(90, zone(nowhere)).prefer(50, zone(c)))
            .gets(keys::ZONE, c),
        case("required-wins")
            .pods(|it| it.term([zone(b)]).prefer(100, zone(c)))
            .gets(keys::ZONE, b),
        case("absent-peer").pods(|it| it.preferably_near("absent", keys::ZONE)),
        case("soft-spread").pods(|it| it.pods_with(unmet_spread)),
    ];
    placement::check(world, cases).await
}
