use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(Aws, "An image is chosen by id, name or parameter; the newest match wins, and a lone deprecated one still boots.").needs(&[FakeCloud]).since(1, 4);

async fn run(world: &World) -> Result {
    let named = |day| json!({"name": format!("amazon-eks-node-al2023-x86_64-standard-*{day}")});
    let middle = launch(world, "name", named("v20250601"), "v20250601").await?;
    try_join_all([
        launch(world, "id", json!({"id": middle}), "v20250601"),
        launch(world, "newest", named(""), "v20250901"),
        launch(world, "deprecated", named("v20250101"), "v20250101"),
        launch(world, "parameter", json!({"ssmParameter": "/plumbline/image"}), "v20250901"),
    ])
    .await?;
    world.expect_exercised(INSTANCE_JOINS)
}

/// Demands that the term selects the image of this day, and gives the image's id.
async fn launch(
    world: &World,
    name: &'static str,
    term: serde_json::Value,
    day: &str,
) -> Result<String> {
    let class =
        world.node_class(name, json!({"amiFamily": "AL2023", "amiSelectorTerms": [term]})).await?;
    class.ready().await?;
    let (_, _, node) =
        world.occupied_pool(fixtures::on_demand().class(name), fixtures::workload(name)).await?;

    let booted = node.instance().await?.image.clone();
    let status = class.0.get().await?["status"].take();
    let listed =
        status["amis"].as_array().into_iter().flatten().find(|image| image["id"] == booted);
    let image = listed.and_then(|image| image["name"].as_str());
    node.check(
        &format!("boots the listed image of {day}"),
        image.is_some_and(|it| it.ends_with(day)),
        image,
    );
    Ok(booted)
}
