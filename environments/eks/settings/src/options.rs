use std::{collections::BTreeSet, time::Duration};

use anyhow::Result;
use jiff::SignedDuration;
use plumbline_history::{Autoscaler, EnvironmentInfo, Limits, Source, Version, keys};
use plumbline_shared_cluster::Lifetime;
use plumbline_world::{Capability, Deadlines, Description};
use serde_json::{Value, json};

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

/// What a sandbox records by itself.
pub const COVERAGE: [Source; 2] = [Source::Instances, Source::Log];

/// Those of a real cluster with the default settings.
pub fn capabilities(autoscaler: &Autoscaler, has_older_release: bool) -> BTreeSet<Capability> {
    use Capability::*;
    let mut all = BTreeSet::from([
        Aws,
        InterruptionQueue,
        FailedBoots,
        OwnController,
        RealNodes,
        WholeCluster,
    ]);
    all.extend(matches!(autoscaler, Autoscaler::Karpenter { .. }).then_some(FullKarpenter));
    all.extend(has_older_release.then_some(Upgrade));
    all
}

/// What pools start from. Left to itself, Karpenter would pick burstable and old types. A type with
/// one vCPU holds eight pods, of which EKS's daemons are four. Karpenter counts a new claim against
/// a pool's limit as its largest type, so with every size allowed it would make one claim a round.
pub fn node_pool() -> Value {
    json!({"template": {"spec": {"requirements": [
        {"key": "kubernetes.io/os", "operator": "In", "values": ["linux"]},
        {"key": keys::INSTANCE_CATEGORY, "operator": "In", "values": ["c", "m", "r"]},
        {"key": "karpenter.k8s.aws/instance-generation", "operator": "Gt", "values": ["4"]},
        {"key": "karpenter.k8s.aws/instance-cpu", "operator": "In", "values": ["2", "4", "8", "16"]},
    ]}}})
}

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
        let Self { name, settings, karpenter, deadlines, .. } = self;
        let older = settings.upgrade_from.as_ref().map(|it| it.version);
        if let Some(kubernetes) = settings.kubernetes.number() {
            karpenter
                .iter()
                .chain(&older)
                .try_for_each(|it| check_compatibility(*it, kubernetes))?;
        }
        let autoscaler = settings.helm.autoscaler(*karpenter)?;
        let mut capabilities = capabilities(&autoscaler, older.is_some());
        let is_reference = matches!(autoscaler, Autoscaler::Reference { .. });
        // `reference` has no image, and only an emulator serves all of AWS from one address.
        let simulated = is_reference || std::env::var_os("AWS_ENDPOINT_URL").is_some();
        if simulated {
            capabilities.remove(&Capability::RealNodes);
        }
        // A failover needs two replicas, and each of them a node.
        let own_replicas = settings.helm.values.get("replicas").and_then(Value::as_u64);
        if own_replicas.unwrap_or(settings.system_nodes.count.get().into()) < 2 {
            capabilities.remove(&Capability::OwnController);
        }
        Ok(Description {
            info: EnvironmentInfo {
                name: name.to_owned(),
                kubernetes: settings.kubernetes.number().map(str::to_owned),
                simulated,
                image: None,
                zones: Some(settings.zones.as_ref().map_or(3, |zones| zones.names().len())),
            },
            autoscaler,
            capabilities,
            coverage: COVERAGE.into(),
            deadlines: *deadlines,
            parallelism: 1,
        })
    }
}
