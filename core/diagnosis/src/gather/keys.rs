use std::collections::BTreeSet;

use futures::future::join_all;

use super::FactCollector;
use crate::{
    Fact,
    facts::VolumeKey,
    kubernetes::{ClassSpec, NodeClass},
};

const AWS_MANAGED: &str = "alias/aws/ebs";

impl FactCollector {
    /// From the class even for an instance, since one whose key fails never gets its volumes.
    pub(super) async fn keys(&self, class: &Fact<NodeClass>) -> Fact<Vec<VolumeKey>> {
        let spec = &class.as_ref()?.spec;
        let volumes = spec.block_device_mappings.iter();
        let named: BTreeSet<_> = volumes.filter_map(|it| it.ebs.key.clone()).collect();
        let mut names: Vec<_> = named.into_iter().map(|name| (name, false)).collect();
        if self.uses_default_key(spec).await? {
            names.push((self.cloud.default_key().await?, true));
        }
        // That key always works, and describing it would create it in an account that has none yet.
        names.retain(|(name, _)| !name.ends_with(AWS_MANAGED));
        Ok(join_all(names.into_iter().map(|(name, is_default)| self.key(name, is_default))).await)
    }

    async fn uses_default_key(&self, spec: &ClassSpec) -> Fact<bool> {
        let volumes = &spec.block_device_mappings;
        let keyless: Vec<_> = volumes.iter().filter(|it| it.ebs.key.is_none()).collect();
        // Karpenter gives every family but Custom an encrypted volume, unless the class has its own.
        let is_asked_for = keyless.iter().any(|it| it.ebs.encrypted)
            || (volumes.is_empty() && spec.family() != "custom");
        let has_keyless = volumes.is_empty() || !keyless.is_empty();
        Ok(is_asked_for || (has_keyless && self.cloud.encrypts_by_default().await?))
    }

    async fn key(&self, name: String, is_default: bool) -> VolumeKey {
        let key = self.cloud.key(&name).await;
        let policy = match &key {
            Ok(key) => self.cloud.key_policy(&key.arn).await,
            Err(gap) => Err(gap.clone()),
        };
        VolumeKey { name, is_default, key, policy }
    }
}
