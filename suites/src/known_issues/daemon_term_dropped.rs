use crate::{
    placement::{self, case},
    prelude::*,
};

const TEAM: &str = "plumbline.test/team";

pub const SCENARIO: Scenario = scenario!(
    KnownIssues,
    "A claim asks for room for a daemon that the first of its affinity terms lets onto the node, although another pool fails that term."
);

async fn run(world: &World) -> Result {
    let team = |name| expression(TEAM, "In", &[name]);
    // The pools are alike, so it does not matter which of them the controller looks at first.
    let names = [("a", "agent-a"), ("b", "agent-b")];
    for (name, daemon) in names {
        let daemon = fixtures::daemon(daemon).cpu("1").term([team(name)]).term([team("none")]);
        world.deploy(daemon).await?;
    }
    let cases = names.map(|(name, _)| case(name).pool(|it| it.label(TEAM, name)));
    placement::check(world, cases.map(|it| it.asks_for(1000..1900))).await
}
