use super::flawed_classes::{self, Flaw};
use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Aws,
    "User data that names a cluster which is gone keeps a node out, and the diagnosis says so."
)
.needs(&[FailedBoots])
.since(1, 4);

const USER_DATA: &str = "\
apiVersion: node.eks.aws/v1alpha1
kind: NodeConfig
spec:
  cluster:
    name: plumbline
    apiServerEndpoint: https://replaced.eks.invalid
";

async fn run(world: &World) -> Result {
    let pinned = json!([{"id": al2023_image(world).await?}]);
    let stale = Flaw {
        name: "stale",
        changes: json!({"amiFamily": "Custom", "amiSelectorTerms": pinned, "userData": USER_DATA}),
        cause: Cause::StaleCluster,
        shown_by: "replaced.eks.invalid",
    };
    let sound = json!({"amiFamily": "AL2023", "amiSelectorTerms": pinned});
    flawed_classes::diagnose_each(world, sound, [stale]).await
}

/// The family `Custom` takes no alias, so another class looks the image up.
async fn al2023_image(world: &World) -> Result<serde_json::Value> {
    let latest = json!({"amiFamily": null, "amiSelectorTerms": [{"alias": "al2023@latest"}]});
    let class = world.node_class("latest", latest).await?;
    class.ready().await?;
    let manifest = class.0.get().await?;
    let mut images = manifest["status"]["amis"].as_array().into_iter().flatten();
    let standard =
        images.find(|it| it["name"].as_str().is_some_and(|it| it.contains("x86_64-standard")));
    let waiting_for = "the class to list a standard x86-64 image".into();
    standard.map(|it| it["id"].clone()).ok_or(Stop::GaveUp { waiting_for })
}
