use super::flawed_classes::{self, Flaw};
use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Aws,
    "A volume key that is disabled, missing or closed to EC2 ends its instance, and the diagnosis says so."
)
.needs(&[FakeCloud, InterruptionQueue])
.because("it needs broken keys, which a real one keeps for a week after their deletion")
.since(1, 4);

async fn run(world: &World) -> Result {
    let flaws =
        [("disabled", "Disabled"), ("missing", "does not exist"), ("forbidden", "lets only")];
    let flaw = |(name, shown_by)| Flaw {
        name,
        changes: encrypted_with(name),
        cause: Cause::UnusableKey,
        shown_by,
    };
    flawed_classes::diagnose_each(world, encrypted_with("usable"), flaws.map(flaw)).await
}

fn encrypted_with(alias: &str) -> serde_json::Value {
    let ebs =
        json!({"volumeSize": "20Gi", "encrypted": true, "kmsKeyID": format!("alias/{alias}")});
    json!({"blockDeviceMappings": [{"deviceName": "/dev/xvda", "ebs": ebs}]})
}
