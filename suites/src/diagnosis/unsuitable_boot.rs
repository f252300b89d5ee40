use super::flawed_classes::{self, Flaw};
use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Aws,
    "An AL2023 image under amiFamily AL2 (aws#7435's likely cause) or a wrong image keeps a node out, and the diagnosis says which."
)
.needs(&[FakeCloud])
.because("it needs outdated and foreign images, which only the fake account has")
.since(1, 4);

const AL2023_IMAGE: &str = "ami-00000000000000301";

async fn run(world: &World) -> Result {
    let pinned = json!([{"id": AL2023_IMAGE}]);
    let flaws = [
        Flaw {
            name: "wrong-family",
            changes: json!({
                "amiFamily": "AL2",
                "amiSelectorTerms": pinned,
                "subnetSelectorTerms": fixtures::variant("public"),
            }),
            cause: Cause::UnsuitedUserData,
            shown_by: "needs a NodeConfig",
        },
        Flaw {
            name: "not-eks",
            changes: json!({"amiFamily": "AL2023", "amiSelectorTerms": fixtures::variant("not-eks")}),
            cause: Cause::NotAnEksImage,
            shown_by: "no kubelet",
        },
        Flaw {
            name: "outdated",
            changes: json!({"amiFamily": "AL2", "amiSelectorTerms": fixtures::variant("outdated")}),
            cause: Cause::OutdatedImage,
            shown_by: "Kubernetes 1.21",
        },
    ];
    flawed_classes::diagnose_each(
        world,
        json!({"amiFamily": "AL2023", "amiSelectorTerms": pinned}),
        flaws,
    )
    .await
}
