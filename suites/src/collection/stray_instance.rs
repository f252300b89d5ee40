use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Aws,
    "An instance that has Karpenter's tags and no claim is terminated and loses its Node, and a claimed one is not."
)
.needs(&[FakeCloud])
.because("a real one cannot back-date an instance's launch");

async fn run(world: &World) -> Result {
    let (pool, _, node) = world.occupied_pool(fixtures::on_demand(), fixtures::web()).await?;

    let (pool, node_class) = (pool.name().to_owned(), world.scoped(fixtures::DEFAULT_CLASS));
    world.perform(Action::LaunchStray { pool, node_class, age: secs(20) }).await?;
    let claimed = node.instance_id().await?;
    let provider_id = |view: &View| {
        let stray = view.cluster.instances.values().find(|it| it.id != claimed)?;
        Some(format!("aws:///{}/{}", stray.offering.zone, stray.id))
    };
    let (name, provider_id) =
        (world.scoped("stray"), world.until("the stray instance", provider_id).await?);
    let (metadata, spec) = (json!({"name": name}), json!({"providerID": provider_id}));
    world
        .create(json!({"apiVersion": "v1", "kind": "Node", "metadata": metadata, "spec": spec}))
        .await?;
    world.until_true("its Node", |view| view.cluster.nodes.contains_key(&name)).await?;

    world
        .until_true("the stray instance to end", |view| {
            view.cluster.instances.values().any(|it| it.state == InstanceState::Terminated)
        })
        .await?;
    let gone = world.until_true("its Node to go", |view| !view.cluster.nodes.contains_key(&name));
    world.must("the stray instance's Node is deleted", gone).await?;
    node.check_undisturbed("when a stray instance is collected");
    world.expect_exercised(STRAY_INSTANCE_COLLECTED)
}
