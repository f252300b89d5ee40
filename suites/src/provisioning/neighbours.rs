use crate::{
    placement::{self, case},
    prelude::*,
};

pub const SCENARIO: Scenario = scenario!(
    Aws,
    "Host ports, and affinity to and from pods that already run, decide whether a pod gets a node of its own and in which zone."
)
.uses_three_zones();

async fn run(world: &World) -> Result {
    let zones = arrange::zones(world).await?;
    let [a, b, c] = zones.each_ref().map(String::as_str);
    let listening = |app: WorkloadSpec| app.host_port(8080, "TCP");
    let cases = [
        case("same-port").pods(|it| listening(it).replicas(2)).nodes(2),
        case("second-container")
            .after(listening(fixtures::workload("listener")))
            .pods(|it| listening(it.another_container())),
        case("other-protocol")
            .beside(fixtures::workload("datagrams").host_port(8080, "UDP"))
            .pods(listening),
        case("shunned").after(fixtures::workload("loner").away_from("shunned", keys::HOSTNAME)),
        case("apart")
            .pool(|it| it.require(keys::ZONE, &[a, b]))
            .after(fixtures::workload("rival").select(keys::ZONE, a))
            .pods(|it| it.away_from("rival", keys::ZONE))
            .gets(keys::ZONE, b),
        case("together")
            .after(fixtures::workload("partner").select(keys::ZONE, c))
            .pods(|it| it.near("partner", keys::ZONE).away_from("partner", keys::HOSTNAME))
            .gets(keys::ZONE, c),
        case("orphan").pods(|it| it.near("absent", keys::ZONE)).no_node(),
    ];
    placement::check(world, cases).await
}
