//! Holds the templates' policies against IAM's rules and the calls that Plumbline really makes.

use serde_json::Value;
use wildmatch::WildMatch;

use crate::account::TestAccount;

const TEMPLATE: &str = include_str!("../../../environments/eks/templates/runner-role.yaml");
const CLUSTER: &str = include_str!("../../../environments/eks/templates/cluster.yaml");
/// AWS answers this for any credentials.
const ALWAYS_ALLOWED: &str = "sts:GetCallerIdentity";

/// Looks at actions only, and not at resources or conditions.
pub fn assert_the_runner_may_make_every_call(it: &TestAccount) {
    let template: Value = serde_saphyr::from_str(TEMPLATE).unwrap();
    let policy = &template["Resources"]["Runner"]["Properties"]["Policies"][0]["PolicyDocument"];
    let actions = policy["Statement"].as_array().unwrap().iter().map(|it| &it["Action"]);
    let actions =
        actions.flat_map(|it| it.as_array().map_or(std::slice::from_ref(it), Vec::as_slice));
    let allowed: Vec<_> = actions.map(|action| WildMatch::new(action.as_str().unwrap())).collect();
    let mut denied = it.aws.calls();
    assert!(denied.remove(ALWAYS_ALLOWED));
    denied.retain(|call| !allowed.iter().any(|pattern| pattern.matches(call)));
    assert!(denied.is_empty(), "the runner's role lacks {denied:?}");
}

/// IAM documents that as not allowed, and cfn-lint lets it pass. A queue's ARN has no type.
pub async fn no_arn_has_a_wildcard_for_its_type(_: TestAccount) {
    let arns =
        [TEMPLATE, CLUSTER].into_iter().flat_map(str::lines).filter(|it| it.contains("arn:"));
    let types = arns.filter_map(|line| line.split_once('/')?.0.rsplit(':').next());
    let types: Vec<_> = types.collect();
    assert!(types.contains(&"nodegroup") && !types.iter().any(|it| it.contains('*')), "{types:?}");
}
