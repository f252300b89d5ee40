use crate::prelude::*;

/// Launches and removes a node while EC2 answers the first few calls of each kind with this error.
pub(super) async fn launch_and_delete_despite_errors(
    world: &World,
    times: u32,
    status: u16,
    code: &str,
) -> Result {
    let refuse = |action| Fault::cloud_call(action, FaultEffect::refuse(status, code));
    let pool = world.node_pool(fixtures::on_demand()).await?;
    let refused_launch = world.faults().times(times, refuse("CreateFleet")).await?;
    let refused_end = world.faults().times(times, refuse("TerminateInstances")).await?;

    let node = world.deploy(fixtures::web()).await?.ready().await?.only_node()?;
    refused_launch.struck().await?;
    pool.delete().await?;

    node.gone().await?;
    refused_end.struck().await?;
    world.expect_exercised(INSTANCE_ENDS_BEFORE_CLAIM)
}
