//! Holds the runner's role against the calls that Plumbline really makes.

use serde_json::Value;
use wildmatch::WildMatch;

use crate::account::TestAccount;

const TEMPLATE: &str = include_str!("../../../environments/eks/templates/runner-role.yaml");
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
