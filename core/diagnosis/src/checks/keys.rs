use plumbline_history::InstanceState;

use super::{
    Notes,
    key_policy::{Users, users},
    undecidable,
};
use crate::{
    Confidence::{Confirmed, Likely, Possible},
    Fact, Facts,
    fact::if_present,
    facts::VolumeKey,
};

const KEY_POLICY_FIX: &str = "In the key's policy, let Karpenter's role use it through EC2: \
    kms:CreateGrant, kms:Decrypt, kms:DescribeKey, kms:GenerateDataKey* and kms:ReEncrypt*.";

pub fn is_blamed_by(state_reason: &str) -> bool {
    state_reason.contains("InvalidKMSKey")
}

pub fn check(facts: &Facts, notes: &mut Notes) -> Fact<()> {
    let instance = facts.instance().and_then(|it| it.as_ref().ok());
    if instance.is_some_and(|it| it.state == InstanceState::Running) {
        return Ok(());
    }
    notes.attempt(|notes| {
        facts.keys.as_ref()?.iter().for_each(|key| notes.attempt(|notes| check_key(key, notes)));
        Ok(())
    });
    let reason = instance.and_then(|it| it.state_reason.as_deref()).filter(|it| is_blamed_by(it));
    if let Some(reason) = reason {
        notes.support(Confirmed, format!("EC2 ended the instance with {reason}"));
        if notes.fixes.is_empty() {
            notes
                .fixes
                .push(format!("{KEY_POLICY_FIX} The image's own snapshot may have a key too."));
        }
    }
    Ok(())
}

fn check_key(volume: &VolumeKey, notes: &mut Notes) -> Fact<()> {
    let owner = if volume.is_default { "the account's default EBS key" } else { "the key" };
    let name = format!("{owner} {}", volume.name);
    let Some(key) = if_present(&volume.key)? else {
        let fix = "Name a key of this region in blockDeviceMappings[].ebs.kmsKeyID.";
        notes.found(Likely, format!("{name} does not exist"), fix);
        return Ok(());
    };
    if key.state != "Enabled" {
        let fix = "Enable the key, after cancelling any deletion, or name another in \
                   blockDeviceMappings[].ebs.kmsKeyID.";
        notes.found(Likely, format!("{name} is in the state {}", key.state), fix);
        return Ok(());
    }
    if key.is_managed_by_aws {
        return Ok(());
    }
    let may_be_karpenter = |arn: &String| arn.to_lowercase().contains("karpenter");
    match users(volume.policy.as_ref()?)? {
        Users::Anyone => Ok(()),
        Users::Named(arns) if !arns.iter().any(may_be_karpenter) => {
            let who =
                if arns.is_empty() { "nobody".into() } else { format!("only {}", arns.join(", ")) };
            notes.found(
                Possible,
                format!("the policy of {name} lets {who} use it"),
                KEY_POLICY_FIX,
            );
            Ok(())
        }
        Users::Named(_) | Users::ByIam => undecidable(format!(
            "whether Karpenter may use {name} depends on its role, which is not read"
        )),
    }
}
