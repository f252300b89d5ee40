use crate::prelude::*;

const USER_DATA: &str = "\
apiVersion: node.eks.aws/v1alpha1
kind: NodeConfig
spec:
  kubelet:
    flags: [--register-with-taints=karpenter.sh/unregistered:NoExecute]
";
const TAINTS: [&str; 2] = ["plumbline.test/first", "plumbline.test/second"];
const STARTUP_TAINT: &str = "plumbline.test/starting";

pub const SCENARIO: Scenario = scenario!(
    Aws,
    "A Node whose own user data names none of its pool's labels and taints has them all once it is registered."
)
.needs(&[FakeCloud])
.because("it pins an image and leaves out the cluster's address, without which no real node joins");

async fn run(world: &World) -> Result {
    let image = json!([{"id": "ami-00000000000000301"}]);
    let custom = json!({"amiFamily": "Custom", "amiSelectorTerms": image, "userData": USER_DATA});
    world.node_class("custom", custom).await?.ready().await?;
    let pool =
        fixtures::on_demand().class("custom").label("team", "a").startup_taint(STARTUP_TAINT);
    world.node_pool(TAINTS.into_iter().fold(pool, PoolSpec::taint)).await?;

    let app =
        world.deploy(TAINTS.into_iter().fold(fixtures::web(), WorkloadSpec::tolerate)).await?;

    let node = world.first_claim().await?;
    node.check_label("team", "a").await?;
    let joined = node.node_when("exist", |_| true).await?;
    for taint in TAINTS.into_iter().chain([STARTUP_TAINT]) {
        node.check(
            &format!("passes on the taint {taint}"),
            joined.has_taint(taint),
            &joined.taints,
        );
    }
    node.remove_taint(STARTUP_TAINT).await?;
    app.ready().await?;
    world.expect_exercised(NODE_SYNCED_AT_REGISTRATION)
}
