use plumbline_fake_aws::wire::{Answer, ApiError, Call};
use serde_json::json;

use crate::account::Account;

/// The service, the code and AWS's default of on-demand vCPUs, spot vCPUs and VPCs.
const DEFAULTS: [(&str, &str, u32); 3] =
    [("ec2", "L-1216C47A", 5), ("ec2", "L-34B43A08", 5), ("vpc", "L-F678F1CE", 5)];
/// The account's own value of the vCPU quotas. It has none for VPCs.
const RAISED: u32 = 64;

pub fn answer(account: &Account, call: &Call) -> Answer {
    let (service, code) = (&call.json["ServiceCode"], &call.json["QuotaCode"]);
    let value =
        match (call.action.as_str(), DEFAULTS.iter().find(|it| service == it.0 && code == it.1)) {
            ("GetAWSDefaultServiceQuota", Some(&(.., default))) => default,
            ("GetServiceQuota", Some(("ec2", ..))) => account.lock().vcpu_quota.unwrap_or(RAISED),
            _ => return Err(ApiError::new("NoSuchResourceException", "No such quota")),
        };
    Ok(json!({"Quota": {"ServiceCode": service, "QuotaCode": code, "Value": f64::from(value)}})
        .into())
}
