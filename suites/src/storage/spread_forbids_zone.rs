use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Aws,
    "No node is launched for a pod whose volume is in a zone that its spread does not allow."
)
.needs(&[FakeCloud])
.because("its volume exists only as an object, which a real driver cannot attach");

async fn run(world: &World) -> Result {
    let (a, b) = ("us-east-1a", "us-east-1b");
    let pool = world.node_pool(fixtures::on_demand().require(keys::ZONE, &[a, b])).await?;
    let member = |name| fixtures::workload(name).label("tier", "data").host_port(8080, "TCP");
    let first = world.deploy(member("first").select(keys::ZONE, a)).await?;
    let other = world.deploy(fixtures::workload("other").select(keys::ZONE, b)).await?;
    try_join_all([&first, &other].map(App::ready)).await?;
    let volume = arrange::bound_volume(world, "data", Some(a)).await?;
    let spread = json!({"topologySpreadConstraints": [{
        "maxSkew": 1,
        "topologyKey": keys::ZONE,
        "whenUnsatisfiable": "DoNotSchedule",
        "labelSelector": {"matchLabels": {"tier": "data"}},
    }]});

    let second = world.deploy(member("second").mount(&volume).pods_with(spread)).await?;

    second.unschedulable().await?;
    world.pause(secs(5), "for a claim that should not come").await;
    pool.check_claims_made(2, "while the pod would make a skew of two");
    first.delete().await?;
    second.ready().await.map(drop)
}
