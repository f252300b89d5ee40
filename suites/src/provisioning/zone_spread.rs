use crate::{
    placement::{self, case},
    prelude::*,
};

pub const SCENARIO: Scenario = scenario!(
    Aws,
    "Replicas that spread by zone, host or capacity type get the nodes that their skew calls for, counting those that already run."
)
.uses_three_zones();

async fn run(world: &World) -> Result {
    let by_zone = |name| {
        let case = case(name).pods(|it| it.replicas(3).spread(keys::ZONE, 1, 3));
        case.nodes(3).differing_in(keys::ZONE)
    };
    let [_, b, c] = arrange::zones(world).await?;
    let two_zones = expression(keys::ZONE, "In", &[&b, &c]);
    let cases = [
        by_zone("zones"),
        by_zone("growing").grown_from(1),
        case("two-zones")
            .pods(|it| it.replicas(4).term([two_zones]).spread(keys::ZONE, 1, 2))
            .nodes(2)
            .differing_in(keys::ZONE),
        case("second-round")
            .pods(|it| it.replicas(4).one_per_node().spread(keys::ZONE, 1, 3))
            .nodes(4),
        case("hosts").pods(|it| it.replicas(5).spread(keys::HOSTNAME, 2, 3)).nodes(3),
        case("capacity")
            .pool(|it| it.capacity(&[CapacityType::OnDemand, CapacityType::Spot]))
            .pods(|it| it.replicas(2).spread(keys::CAPACITY_TYPE, 1, 2))
            .nodes(2)
            .differing_in(keys::CAPACITY_TYPE),
    ];
    placement::check(world, cases).await
}
