use crate::{
    placement::{self, case},
    prelude::*,
};

const CPUS: &str = "karpenter.k8s.aws/instance-cpu";
const TEAM: &str = "plumbline.test/team";

pub const SCENARIO: Scenario = scenario!(
    Aws,
    "A node meets both its pool's requirements and its pod's, at the edge of each operator, and none is launched where they clash."
)
.uses_three_zones();

async fn run(world: &World) -> Result {
    let zones = arrange::zones(world).await?;
    let [a, b, c] = zones.each_ref().map(String::as_str);
    let cpus = |operator, count| expression(CPUS, operator, &[count]);
    let cases = [
        case("above").pool(|it| it.require_that(CPUS, "Gt", &["4"])).gets(CPUS, "8"),
        case("between").pods(|it| it.term([cpus("Gt", "3"), cpus("Lt", "5")])).gets(CPUS, "4"),
        case("below").pods(|it| it.cpu("3").term([cpus("Lt", "4")])).no_node(),
        case("from").pool(|it| it.require_that(CPUS, "Gte", &["4"])).gets(CPUS, "4").since(9),
        case("up-to")
            .pool(|it| it.require_that(CPUS, "Lte", &["4"]))
            .pods(|it| it.cpu("3"))
            .gets(CPUS, "4")
            .since(9),
        case("tighter")
            .pool(|it| it.require_that(CPUS, "Gt", &["2"]))
            .pods(|it| it.term([cpus("Gt", "4")]))
            .gets(CPUS, "8"),
        case("in-both")
            .pool(|it| it.require(keys::ZONE, &[b, c]))
            .pods(|it| it.term([expression(keys::ZONE, "In", &[a, c])]))
            .gets(keys::ZONE, c),
        case("in-neither")
            .pool(|it| it.require_that(keys::ZONE, "NotIn", &[a]))
            .pods(|it| it.term([expression(keys::ZONE, "NotIn", &[b])]))
            .gets(keys::ZONE, c),
        case("excluded")
            .pool(|it| it.require_that(keys::ZONE, "NotIn", &[a, b]))
            .pods(|it| it.select(keys::ZONE, b))
            .no_node(),
        case("any-team")
            .pool(|it| it.require_that(TEAM, "Exists", &[]))
            .pods(|it| it.select(TEAM, "a"))
            .gets(TEAM, "a"),
        case("unknown-label").pods(|it| it.select(TEAM, "a")).no_node(),
        case("absent-label").pods(|it| it.term([expression(TEAM, "NotIn", &["a"])])),
        case("unwanted-label")
            .pool(|it| it.label(TEAM, "a"))
            .pods(|it| it.term([expression(TEAM, "DoesNotExist", &[])]))
            .no_node(),
        case("spot-first")
            .pool(|it| it.capacity(&[CapacityType::OnDemand, CapacityType::Spot]))
            .gets(keys::CAPACITY_TYPE, "spot"),
    ];
    placement::check(world, cases).await
}
