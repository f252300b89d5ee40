use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Aws,
    "The launch templates and the instance profile that a node class caused go with it."
)
.needs(&[FakeCloud])
.because("it counts the controller's calls, which a real one does not show as they happen");

async fn run(world: &World) -> Result {
    let class = world.default_class().await?;
    let (pool, _, node) = world.occupied_pool(fixtures::on_demand(), fixtures::web()).await?;

    pool.delete().await?;
    node.gone().await?;
    class.delete().await?;
    class.gone().await?;

    for resource in ["LaunchTemplate", "InstanceProfile"] {
        let [made, removed] = ["Create", "Delete"].map(|verb| {
            let action = format!("{verb}{resource}");
            world.look(|view| {
                view.calls(&action).filter(|it| it.outcome == CallOutcome::Answered).count()
            })
        });
        let seen = format!("{made} made, {removed} removed");
        world.check(&format!("every {resource} is removed"), made > 0 && made == removed, seen);
    }
    Ok(())
}
