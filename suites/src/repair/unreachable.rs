use super::tolerations::repaired_on_time;
use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Aws,
    "A Ready condition that is Unknown is tolerated for 30 minutes, to the second, and then repaired."
)
.needs(&[FakeKubelets])
.feature_gates(&["NodeRepair"])
.since(1, 2);

async fn run(world: &World) -> Result {
    repaired_on_time(world, ("unreachable", Conditions::READY, Status::Unknown, 30)).await?;
    world.expect_exercised(DELETION_HAS_CAUSE)
}
