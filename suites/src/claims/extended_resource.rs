use crate::prelude::*;

/// The VPC's resource controller adds it to a Node, some time after the kubelet has started.
const RESOURCE: &str = "vpc.amazonaws.com/pod-eni";

pub const SCENARIO: Scenario = scenario!(
    Aws,
    "A claim is initialized only once its Node offers the resource that its pod asked for, and is neither doubled nor timed out meanwhile."
)
.needs(&[FakeKubelets])
.because("the real VPC controller decides by itself when a Node offers the resource");

async fn run(world: &World) -> Result {
    let pool = world.node_pool(fixtures::on_demand().instance_types(&["m5.large"])).await?;
    let app = world.deploy(fixtures::web().limit(RESOURCE, "1")).await?;
    let node = pool.must_make_claims(1).await?.only_node()?;
    node.reaches(Milestone::Registered).await?;
    node.reaches(Milestone::NodeReady).await?;
    world.pause(secs(8), "with the resource missing").await;

    node.backdate(Conditions::REGISTERED, mins(16)).await?;
    world.pause(secs(5), "with the registration timeout past").await;

    node.check_not_yet(Milestone::Initialized, "without the resource");
    node.check_undisturbed("once it has registered");
    world.step(format!("add {RESOURCE} to the Node"));
    let offer = |status: &mut serde_json::Value| {
        status["capacity"][RESOURCE] = "9".into();
        status["allocatable"][RESOURCE] = "9".into();
    };
    node.node_object().await?.edit_status(offer).await?;
    app.ready().await?;
    pool.check_claims_made(1, "for one pod");
    world.expect_exercised(INITIALIZED_ONLY_WHEN_READY)
}
