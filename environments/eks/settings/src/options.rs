use std::{collections::BTreeSet, time::Duration};

use anyhow::Result;
use jiff::SignedDuration;
use plumbline_history::{Autoscaler, EnvironmentInfo, Limits, Source, Version};
use plumbline_shared_cluster::Lifetime;
use plumbline_world::{Capability, Deadlines, Description};

use crate::{Settings, check_compatibility};

/// Generous, since these decide what is correct. What is fast is for the gate to say.
pub const DEADLINES: Deadlines = Deadlines {
    wait: Duration::from_secs(18 * 60),
    limits: Limits {
        reaction: SignedDuration::from_mins(2),
        join: SignedDuration::from_mins(8),
        initialize: SignedDuration::from_mins(5),
        deletion: SignedDuration::from_mins(15),
    },
};

pub struct Options {
    /// Clusters of different names can be up side by side.
    pub name: String,
    pub settings: Settings,
    pub karpenter: Option<Version>,
    pub controller_env: Vec<(String, String)>,
    pub lifetime: Lifetime,
    pub deadlines: Deadlines,
}

impl Options {
    pub fn describe(&self) -> Result<Description> {
        use Capability::*;
        let Self { name, settings, karpenter, deadlines, .. } = self;
        if let Some((release, kubernetes)) = karpenter.zip(settings.kubernetes.number()) {
            check_compatibility(release, kubernetes)?;
        }
        let autoscaler = settings.helm.autoscaler(*karpenter)?;
        let mut capabilities = BTreeSet::from([Aws, InterruptionQueue, FailedBoots, WholeCluster]);
        let is_reference = matches!(autoscaler, Autoscaler::Reference { .. });
        // `reference` has no image, and only an emulator serves all of AWS from one address.
        let simulated = is_reference || std::env::var_os("AWS_ENDPOINT_URL").is_some();
        capabilities.extend((!is_reference).then_some(FullKarpenter));
        capabilities.extend((!simulated).then_some(RealNodes));
        let kubernetes = settings.kubernetes.number().map(str::to_owned);
        Ok(Description {
            info: EnvironmentInfo { name: name.to_owned(), kubernetes, simulated },
            autoscaler,
            capabilities,
            coverage: [Source::Instances, Source::Log].into(),
            deadlines: *deadlines,
            parallelism: 1,
        })
    }
}
