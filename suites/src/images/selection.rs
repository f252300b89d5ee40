use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(Aws, "An image is chosen by id, name, tag or parameter: the newest match wins, unless it is deprecated and another is not.").needs(&[FakeCloud])
.because("it needs images of known ids, tags and dates, which only the fake account has").since(1, 4);

async fn run(world: &World) -> Result {
    let tagged = |variant| fixtures::variant(variant)[0].take();
    let selections = [
        ("id", json!({"id": "ami-00000000000000201"}), "ami-00000000000000201"),
        (
            "name",
            json!({"name": "amazon-eks-node-al2023-x86_64-standard-*"}),
            "ami-00000000000000301",
        ),
        ("parameter", json!({"ssmParameter": "/plumbline/image"}), "ami-00000000000000301"),
        ("live", tagged("newest-deprecated"), "ami-00000000000000011"),
        ("deprecated", tagged("only-deprecated"), "ami-00000000000000013"),
    ];
    try_join_all(selections.map(|(name, term, image)| async move {
        world
            .node_class(name, json!({"amiFamily": "AL2023", "amiSelectorTerms": [term]}))
            .await?
            .ready()
            .await?;

        let (_, _, node) = world
            .occupied_pool(fixtures::on_demand().class(name), fixtures::workload(name))
            .await?;

        let booted = &node.instance().await?.image;
        node.check(&format!("boots {image}"), booted == image, booted);
        Result::Ok(())
    }))
    .await?;
    world.expect_exercised(INSTANCE_JOINS)
}
