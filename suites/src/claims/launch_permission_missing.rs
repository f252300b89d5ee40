use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Faults,
    "A node class fails validation, with the action named, when the controller may not launch."
)
.needs(&[Aws, FakeCloud])
.since(1, 4);

async fn run(world: &World) -> Result {
    for (name, action) in [("fleet", "CreateFleet"), ("run", "RunInstances")] {
        let effect = FaultEffect::refuse(403, "UnauthorizedOperation");
        let denial = Fault::CloudCall { action: action.to_owned(), dry_run: true, effect };
        let denial = world.faults().until_healed(denial).await?;

        let class = world.node_class(name, json!({"tags": {"attempt": name}})).await?;

        let reason = class.reports("ValidationSucceeded", Status::False).await?;
        world.check_eq("the reason names the action", reason, format!("{action}AuthCheckFailed"));
        denial.heal().await?;
    }
    Ok(())
}
