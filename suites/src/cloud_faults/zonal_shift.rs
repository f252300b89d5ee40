use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(Faults, "During a zonal shift nothing is launched or terminated in that zone, and afterwards the deletion ends.")
    .needs(&[Aws, FakeCloud])
.because("a real shift cannot be timed, and moves the whole cluster with it").controller(ControllerSettings { variables: &[("ENABLE_ZONAL_SHIFT", "true")], ..ControllerSettings::DEFAULT }).since(1, 13);

async fn run(world: &World) -> Result {
    let (_, app, old) = world.occupied_pool(fixtures::on_demand(), fixtures::web()).await?;
    let zone = old.label(keys::ZONE).await?;
    world.perform(Action::ShiftAwayFrom(zone.clone())).await?;
    world.pause(secs(32), "for the controller's next look at zonal shifts").await;

    old.delete_claim().await?;

    let new = app.ready_besides(&old).await?.only_node()?;
    let new_zone = new.label(keys::ZONE).await?;
    new.check("is in another zone", new_zone != zone, new_zone);
    world.pause(secs(6), "with the old node drained").await;
    old.check_not_yet(Milestone::InstanceTerminating, "during the shift");
    world.perform(Action::ShiftAwayFrom(None)).await?;
    old.gone().await?;
    world.expect_exercised(INSTANCE_ENDS_BEFORE_CLAIM)
}
