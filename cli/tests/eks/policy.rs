//! Holds the templates' policies against IAM's rules. `.ci/iam.mjs` holds them against real calls.

use crate::account::TestAccount;

const TEMPLATE: &str = include_str!("../../../environments/eks/templates/runner-role.yaml");
const CLUSTER: &str = include_str!("../../../environments/eks/templates/cluster.yaml");

/// IAM documents that as not allowed, and cfn-lint lets it pass. A queue's ARN has no type.
pub async fn no_arn_has_a_wildcard_for_its_type(_: TestAccount) {
    let arns =
        [TEMPLATE, CLUSTER].into_iter().flat_map(str::lines).filter(|it| it.contains("arn:"));
    let types = arns.filter_map(|line| line.split_once('/')?.0.rsplit(':').next());
    let types: Vec<_> = types.collect();
    assert!(types.contains(&"nodegroup") && !types.iter().any(|it| it.contains('*')), "{types:?}");
}
