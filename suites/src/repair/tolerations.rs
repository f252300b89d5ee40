use crate::prelude::*;

/// A name for the case, the condition that it reports, and the minutes for which that is tolerated.
pub(super) type Toleration = (&'static str, &'static str, Status, i64);

/// Gives the case a node, which also has a newer fault that is not yet due.
pub(super) async fn repaired_on_time(world: &World, toleration: Toleration) -> Result {
    let (name, condition, status, minutes) = toleration;
    let (_, app, node) =
        world.occupied_pool(fixtures::on_demand(), fixtures::workload(name)).await?;
    if condition != "NetworkingReady" {
        world.faults().report(&node, ("NetworkingReady", Status::False), secs(0)).await?;
    }
    let reported = world.now();
    world.faults().report(&node, (condition, status), mins(minutes) - secs(8)).await?;

    let what = format!("is repaired for {condition}");
    let deleted = node.must(&what, node.reaches(Milestone::Deleting));
    let waited = deleted.await?.duration_since(reported);
    node.check(&format!("is tolerated for {minutes} minutes"), waited > secs(7), waited);
    node.gone().await?;
    app.ready().await.map(drop)
}
