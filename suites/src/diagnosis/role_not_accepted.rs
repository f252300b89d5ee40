use super::flawed_classes::{self, Flaw};
use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Aws,
    "A role that is mapped wrongly, or only in another cluster (aws#7583's likely cause), keeps its node out, and the diagnosis says so."
)
.needs(&[FakeCloud])
.because("it needs broken roles and a second cluster, which only the fake account has")
.since(1, 4);

async fn run(world: &World) -> Result {
    let flaws = [
        ("unmapped", Cause::Unauthorised, "has no access entry"),
        ("other-cluster", Cause::Unauthorised, "-staging"),
        ("standard-entry", Cause::Unauthorised, "STANDARD"),
        ("aws-auth-path", Cause::Unauthorised, "with its path"),
        ("aws-auth-profile", Cause::Unauthorised, "an instance profile"),
        ("aws-auth-groups", Cause::Unauthorised, "system:nodes"),
        ("no-policies", Cause::MissingPolicy, "describe instances"),
    ];
    let flaw =
        |(name, cause, shown_by)| Flaw { name, changes: json!({"role": name}), cause, shown_by };
    flawed_classes::diagnose_each(world, json!({"role": "aws-auth"}), flaws.map(flaw)).await
}
