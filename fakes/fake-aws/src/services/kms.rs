use serde::Deserialize;
use serde_json::{Value, json};

use super::{json_input, unknown_action};
use crate::{
    ACCOUNT_ID, REGION,
    account::keys::{AWS_MANAGED, Key, KeyState},
    wire::{Answer, ApiError, Call},
};

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Input {
    key_id: String,
}

pub fn answer(call: &Call) -> Answer {
    let named = || {
        let Input { key_id } = json_input(call, &["KeyId", "PolicyName"])?;
        key(&key_id, call.action == "DescribeKey")
    };
    let reply = match call.action.as_str() {
        "DescribeKey" => json!({"KeyMetadata": metadata(&named()?)}),
        "GetKeyPolicy" => json!({"PolicyName": "default", "Policy": policy(&named()?).to_string()}),
        _ => return Err(unknown_action(call)),
    };
    Ok(reply.into())
}

/// Only `DescribeKey` takes an alias.
pub fn key(id: &str, takes_alias: bool) -> Result<Key, ApiError> {
    let key = Key::named(id).filter(|_| takes_alias || !id.contains("alias/"));
    key.ok_or_else(|| ApiError::new("NotFoundException", format!("Key '{id}' does not exist")))
}

fn metadata(key: &Key) -> Value {
    json!({
        "AWSAccountId": ACCOUNT_ID,
        "KeyId": key.id(),
        "Arn": key.arn(),
        "Enabled": key.state == KeyState::Enabled,
        "KeyState": key.state.to_string(),
        "KeyManager": if key.alias == AWS_MANAGED { "AWS" } else { "CUSTOMER" },
        "KeySpec": "SYMMETRIC_DEFAULT",
        "KeyUsage": "ENCRYPT_DECRYPT",
    })
}

/// The account may look at every key, and use only those that are open to EC2.
pub fn policy(key: &Key) -> Value {
    let allow = |principal: &str, actions: &[&str]| json!({"Effect": "Allow", "Principal": {"AWS": principal}, "Action": actions, "Resource": "*"});
    let account = format!("arn:aws:iam::{ACCOUNT_ID}");
    let mut statements = vec![
        allow(&format!("{account}:root"), &["kms:Describe*", "kms:Get*", "kms:List*"]),
        allow(&format!("{account}:role/key-administrator"), &["kms:*"]),
    ];
    if key.is_open_to_ec2 {
        let uses = ["kms:CreateGrant", "kms:Decrypt", "kms:GenerateDataKey*", "kms:ReEncrypt*"];
        let mut through_ec2 = allow("*", &uses);
        through_ec2["Condition"] = json!({"StringEquals": {
            "kms:CallerAccount": ACCOUNT_ID,
            "kms:ViaService": format!("ec2.{REGION}.amazonaws.com"),
        }});
        statements.push(through_ec2);
    }
    json!({"Version": "2012-10-17", "Statement": statements})
}
