use super::{Notes, undecidable};
use crate::{
    Confidence::{self, Likely, Possible},
    Fact, Facts,
};

/// What a node needs, the AWS-managed policies that give it, and how surely its lack stops a join.
const NEEDS: [(&str, &[&str], Confidence); 2] = [
    ("describe instances", &["AmazonEKSWorkerNodePolicy", "AmazonEKS_CNI_Policy"], Likely),
    (
        "pull from ECR",
        &["AmazonEC2ContainerRegistryPullOnly", "AmazonEC2ContainerRegistryReadOnly"],
        Possible,
    ),
];
/// Common on node roles, and known to give neither.
const UNRELATED: [&str; 1] = ["AmazonSSMManagedInstanceCore"];

pub fn check(facts: &Facts, notes: &mut Notes) -> Fact<()> {
    let Some(identity) = facts.identity.as_ref()? else {
        let evidence = "the instance has no profile, or its profile holds no role";
        notes.found(Likely, evidence, "Set role in the node class, or add a role to the profile.");
        return Ok(());
    };
    let role = &identity.role.name;
    let attached: Vec<_> =
        identity.attached_policies.as_ref()?.iter().map(|it| managed(it)).collect();
    let is_known =
        |name: &str| UNRELATED.contains(&name) || NEEDS.iter().any(|it| it.1.contains(&name));
    for (need, policies, confidence) in NEEDS {
        if attached.iter().flatten().any(|name| policies.contains(name)) {
            continue;
        }
        let has_others = !attached.iter().all(|name| name.is_some_and(is_known));
        if has_others || !identity.inline_policies.as_ref()?.is_empty() {
            let usual = policies[0];
            return undecidable(format!(
                "{role} lacks {usual}, and its other policies are not read"
            ));
        }
        let evidence = format!("no policy of the role {role} lets it {need}");
        notes.found(confidence, evidence, format!("Attach {} to {role}.", policies[0]));
    }
    Ok(())
}

/// The policy's name, if it is one of AWS's own.
fn managed(arn: &str) -> Option<&str> {
    arn.split_once(":iam::aws:policy/")?.1.rsplit('/').next()
}
