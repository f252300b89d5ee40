use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Core,
    "No node is launched for a pod that is preempting another, is behind a scheduling gate, lacks its volume claim or shuns Karpenter's nodes."
);

async fn run(world: &World) -> Result {
    // With one port between them, no two of these pods can share a node.
    let pod = |name| fixtures::workload(name).kind(WorkloadKind::Pod).host_port(8080, "TCP");
    let (pool, ..) = world.occupied_pool(fixtures::on_demand(), fixtures::web()).await?;
    world.deploy(pod("victim").exits_after(secs(8))).await?.ready().await?;
    let gate = json!({"schedulingGates": [{"name": "plumbline.test/gate"}]});
    let gated = world.deploy(pod("gated").pods_with(gate)).await?;
    let unmanaged = expression(keys::NODE_POOL, "DoesNotExist", &[]);
    let hopeless = [pod("no-volume").mount("absent"), pod("unmanaged").term([unmanaged])];
    let hopeless = try_join_all(hopeless.map(|it| world.deploy(it))).await?;

    world.deploy(pod("preempting").critical()).await?.ready().await?;

    pool.check_claims_made(1, "while no pod can use another");
    try_join_all(hopeless.iter().map(App::delete)).await?;
    world.step("open the scheduling gate");
    for pod in gated.pod_objects() {
        pod.patch(json!({"spec": {"schedulingGates": null}})).await?;
    }
    pool.must_make_claims(2).await?;
    gated.ready().await.map(drop)
}
