use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Aws,
    "An instance gets its class's tags and its claim's name, and keeps a name that the user gave."
)
.uses_instances();

async fn run(world: &World) -> Result {
    world
        .node_class("named", json!({"tags": {"Name": "mine", "team": "a"}}))
        .await?
        .ready()
        .await?;
    let (_, _, named) = world
        .occupied_pool(fixtures::on_demand().class("named"), fixtures::workload("named"))
        .await?;
    let (_, _, plain) =
        world.occupied_pool(fixtures::on_demand(), fixtures::workload("plain")).await?;

    for (node, name, team) in
        [(&named, "mine".to_owned(), Some("a")), (&plain, plain.name().await?, None)]
    {
        let id = node.instance_id().await?;
        let tagged = |view: &View| {
            view.cluster
                .instances
                .get(&id)
                .filter(|it| it.tags.contains_key(keys::NODE_CLAIM))
                .cloned()
        };
        let instance = world.until("the instance to be tagged with its claim", tagged).await?;
        let seen = ["Name", "team", keys::NODE_CLAIM]
            .map(|key| instance.tags.get(key).map(String::as_str));
        node.check("has its tags", seen == [Some(&*name), team, Some(node.claim_name())], seen);
    }
    Ok(())
}
