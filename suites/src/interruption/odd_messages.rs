use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Aws,
    "Malformed messages and unknown instances remove nothing, and a duplicate removes one node."
)
.needs(&[InterruptionQueue])
.also_on_reference();

async fn run(world: &World) -> Result {
    world.node_pool(fixtures::spot()).await?;
    let app = world.deploy(fixtures::web().replicas(2).one_per_node()).await?;
    let [warned, bystander] = app.ready().await?.exactly()?;

    for body in ["{not json", r#"{"version": 0}"#, r#"{"version": "0", "source": "aws.s3"}"#] {
        world.notify(Notice::Other { body: body.to_owned() }).await?;
    }
    world.notify(Notice::SpotWarning(InstanceId("i-0fffffffffffffff0".to_owned()))).await?;
    world.queue_drained().await?;
    warned.check_undisturbed("by messages that are not about it");

    let warning = Notice::SpotWarning(warned.instance_id().await?);
    world.notify(warning.clone()).await?;
    world.notify(warning).await?;

    warned.gone().await?;
    app.ready().await?;
    world.queue_drained().await?;
    bystander.check_undisturbed("by messages that are not about it");
    world.expect_exercised(INTERRUPTION_HANDLED)
}
