use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Aws,
    "A node class whose selectors find no subnet, security group or image says so, and launches nothing."
);

async fn run(world: &World) -> Result {
    let nothing = fixtures::variant("absent");
    for (name, changes, condition) in [
        ("subnets", json!({"subnetSelectorTerms": nothing}), "SubnetsReady"),
        ("groups", json!({"securityGroupSelectorTerms": nothing}), "SecurityGroupsReady"),
        ("images", json!({"amiFamily": "AL2023", "amiSelectorTerms": nothing}), "AMIsReady"),
    ] {
        let class = world.node_class(name, changes).await?;
        for condition in [condition, Conditions::READY] {
            let what = format!("the class without {name} reports {condition}=False");
            world.must(&what, class.reports(condition, Status::False)).await?;
        }
        world.node_pool(fixtures::on_demand().named(name).class(name)).await?;
    }

    let app = world.deploy(fixtures::web()).await?;
    app.unschedulable().await?;
    world.pause(secs(4), "for a claim that should not come").await;
    world.check_eq("no claim is made", world.look(|view| view.claims_ever().count()), 0);

    world.node_pool(fixtures::on_demand()).await?;
    app.ready().await.map(drop)
}
