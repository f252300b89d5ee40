//! Which actions the controller's IAM policies allow.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use plumbline_settings::{parse_any_version, read_text};
use serde_json::Value;
use wildmatch::WildMatch;

#[derive(Default)]
pub struct Policy(Vec<Statement>);

struct Statement {
    allows: bool,
    patterns: Vec<WildMatch>,
    /// It has `NotAction`.
    is_inverted: bool,
}

impl Policy {
    pub fn read(paths: &[PathBuf]) -> Result<Option<Self>> {
        let mut policy = Self::default();
        for path in paths {
            let (name, before) = (path.display().to_string(), policy.0.len());
            policy.gather(&parse_any_version(&read_text(path)?, &name)?);
            ensure!(
                policy.0.len() > before,
                "{name} holds no `Statement` with an `Effect` and an `Action`; give the policy's JSON, \
                 or the output of `aws iam get-policy-version`"
            );
        }
        Ok((!paths.is_empty()).then_some(policy))
    }

    /// `action` is such as `ec2:CreateFleet`.
    pub fn allows(&self, action: &str) -> bool {
        let action = action.to_lowercase();
        let applying = || {
            self.0
                .iter()
                .filter(|it| it.patterns.iter().any(|it| it.matches(&action)) != it.is_inverted)
        };
        applying().any(|it| it.allows) && applying().all(|it| it.allows)
    }

    /// The AWS CLI wraps a document, and a CloudFormation template holds some as text.
    fn gather(&mut self, value: &Value) {
        match value {
            Value::Object(fields) if fields.contains_key("Statement") => {
                self.0.extend(one_or_many(&value["Statement"]).iter().filter_map(Statement::read));
            }
            Value::Object(fields) => fields.values().for_each(|it| self.gather(it)),
            Value::Array(items) => items.iter().for_each(|it| self.gather(it)),
            Value::String(text) if text.trim_start().starts_with('{') => {
                serde_json::from_str(text).iter().for_each(|it| self.gather(it));
            }
            _ => {}
        }
    }
}

impl Statement {
    /// Nothing for a resource's own policy, or for a denial that only some requests meet.
    fn read(statement: &Value) -> Option<Self> {
        let allows = match statement["Effect"].as_str()? {
            "Allow" => true,
            "Deny" => false,
            _ => return None,
        };
        let is_total = statement["Condition"].is_null()
            && one_or_many(&statement["Resource"]).contains(&"*".into());
        let actions = statement.get("Action").or(statement.get("NotAction"))?;
        let patterns = one_or_many(actions).iter().filter_map(Value::as_str);
        (statement["Principal"].is_null() && (allows || is_total)).then(|| Self {
            allows,
            patterns: patterns.map(|it| WildMatch::new(&it.to_lowercase())).collect(),
            is_inverted: statement.get("Action").is_none(),
        })
    }
}

fn one_or_many(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn wildcards_denials_and_wrappers_count_as_in_iam() {
        let as_text =
            json!({"Statement": {"Effect": "Allow", "NotAction": ["ec2:*", "iam:*", "sqs:*"]}});
        let mut policy = Policy::default();
        policy.gather(&json!({"Other": as_text.to_string(), "PolicyVersion": {"Document": {"Statement": [
            {"Effect": "Allow", "Action": ["EC2:describe*", "iam:GetInstanceProfile"], "Resource": "*"},
            {"Effect": "Allow", "Action": "sqs:*", "Principal": {"Service": "events.amazonaws.com"}},
            {"Effect": "Deny", "Action": "ec2:DescribeImages", "Resource": "*"},
            {"Effect": "Deny", "Action": "ec2:DescribeSubnets", "Resource": "*", "Condition": {}},
        ]}}}));
        for (action, is_allowed) in [
            ("ec2:DescribeSubnets", true),
            ("iam:GetInstanceProfile", true),
            ("ssm:GetParameter", true),
            ("ec2:DescribeImages", false),
            ("iam:ListInstanceProfiles", false),
            ("sqs:ReceiveMessage", false),
        ] {
            assert_eq!(policy.allows(action), is_allowed, "{action}");
        }
    }
}
