use futures::{future::join_all, join};

use super::{FactCollector, Source};
use crate::{
    Fact, Gap,
    cloud::{Authentication, Cluster},
    facts::Identity,
    kubernetes,
};

/// Asking other clusters only adds evidence, which is not worth being throttled for.
const MAX_OTHER_CLUSTERS: usize = 20;

impl FactCollector {
    pub(super) async fn identity(
        &self,
        source: &Source<'_>,
        cluster: &Fact<Cluster>,
    ) -> Fact<Option<Identity>> {
        let Some(profile) = source.profile()? else { return Ok(None) };
        let Some(role) = self.cloud.role_in_profile(profile).await? else { return Ok(None) };
        let (attached_policies, inline_policies, access_entry_type, aws_auth) = join!(
            self.cloud.attached_policies(&role.name),
            self.cloud.inline_policies(&role.name),
            self.access_entry_type(cluster, &role.arn),
            kubernetes::aws_auth(&*self.kubernetes),
        );
        let known_to = match access_entry_type {
            Err(Gap::Absent(_)) => self.other_clusters_that_know(&role.arn).await,
            _ => Vec::new(),
        };
        Ok(Some(Identity {
            role,
            attached_policies,
            inline_policies,
            access_entry_type,
            aws_auth,
            known_to,
        }))
    }

    async fn access_entry_type(&self, cluster: &Fact<Cluster>, role_arn: &str) -> Fact<String> {
        match cluster.as_ref()?.authentication {
            Authentication::ConfigMap => Err(Gap::no_such("access entry for", role_arn)),
            _ => self.cloud.access_entry_type(&self.cluster, role_arn).await,
        }
    }

    async fn other_clusters_that_know(&self, role_arn: &str) -> Vec<String> {
        let names = self.cloud.cluster_names().await.unwrap_or_default().into_iter();
        let others = names.filter(|name| *name != self.cluster).take(MAX_OTHER_CLUSTERS);
        let ask = async |name: String| {
            self.cloud.access_entry_type(&name, role_arn).await.is_ok().then_some(name)
        };
        join_all(others.map(ask)).await.into_iter().flatten().collect()
    }
}
