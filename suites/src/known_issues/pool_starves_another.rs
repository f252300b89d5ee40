use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    KnownIssues,
    "A drifted node is replaced although the replacements of an earlier drift in another pool keep failing (core#3080)."
)
.needs(&[WholeCluster]);

async fn run(world: &World) -> Result {
    let (failing, _, stuck) =
        world.occupied_pool(fixtures::on_demand(), fixtures::workload("failing")).await?;
    let (sound, _, waiting) =
        world.occupied_pool(fixtures::on_demand(), fixtures::workload("sound")).await?;
    let refusal = refuse_claims_of(world, failing.name()).await?;

    failing.drift().await?;
    stuck.tainted().await?;
    sound.drift().await?;

    waiting.reaches(Milestone::Drifted).await?;
    let name = waiting.claim_name();
    let is_replaced = |view: &View| !view.cluster.claims.contains_key(name);
    world.pause_unless(mins(1), "for the second pool's turn", is_replaced).await?;
    refusal.delete().await?;
    waiting.gone().await?;
    stuck.gone().await?;
    world.expect_exercised(NOTHING_STARVES)
}

/// Gives the binding, without which the policy does nothing.
async fn refuse_claims_of<'w>(world: &'w World, pool: &str) -> Result<Object<'w>> {
    let name = world.scoped("refuse-claims");
    let manifest = |kind, spec| {
        let version = "admissionregistration.k8s.io/v1";
        json!({"apiVersion": version, "kind": kind, "metadata": {"name": name}, "spec": spec})
    };
    let constraints = json!({
        "objectSelector": {"matchLabels": {keys::NODE_POOL: pool}},
        "resourceRules": [{
            "apiGroups": ["karpenter.sh"],
            "apiVersions": ["*"],
            "resources": ["nodeclaims"],
            "operations": ["CREATE"],
        }],
    });
    let policy = json!({"matchConstraints": constraints, "validations": [{"expression": "false"}]});
    world.step(format!("have the API server refuse new claims of pool {pool}"));
    world.create(manifest("ValidatingAdmissionPolicy", policy)).await?;
    let binding = json!({"policyName": name, "validationActions": ["Deny"]});
    let binding = world.create(manifest("ValidatingAdmissionPolicyBinding", binding)).await?;
    world.pause(SKEW, "for the policy to take effect").await;
    Ok(binding)
}
