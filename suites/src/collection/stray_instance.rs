use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Aws,
    "An instance that has Karpenter's tags and no claim is terminated, and a claimed one is not."
)
.needs(&[FakeCloud])
.because("a real one cannot back-date an instance's launch");

async fn run(world: &World) -> Result {
    let (pool, _, node) = world.occupied_pool(fixtures::on_demand(), fixtures::web()).await?;

    let (pool, node_class) = (pool.name().to_owned(), world.scoped(fixtures::DEFAULT_CLASS));
    world.perform(Action::LaunchStray { pool, node_class, age: secs(25) }).await?;

    world
        .until_true("the stray instance to end", |view| {
            view.cluster.instances.values().any(|it| it.state == InstanceState::Terminated)
        })
        .await?;
    node.check_undisturbed("when a stray instance is collected");
    world.expect_exercised(STRAY_INSTANCE_COLLECTED)
}
