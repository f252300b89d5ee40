//! The settings and the description of the EKS environment. They stand apart from the AWS SDK, so
//! that every build can check an environment file and list what would run.

mod compatibility;
mod deprecated;
mod options;
mod values;

use std::num::NonZeroU8;

use plumbline_settings::Duration;
use plumbline_shared_cluster::ChartSettings;
use serde::Deserialize;

#[doc(hidden)]
pub use compatibility::check_compatibility;
pub use deprecated::*;
pub use options::{DEADLINES, Options};
pub use values::{AccountId, Cidrs, ExtraTags, KubernetesVersion, Zones};
#[doc(hidden)]
pub use {
    options::{COVERAGE, capabilities, node_pool},
    values::OlderRelease,
};

/// What a build without the SDK answers when it is asked to reach AWS.
pub const NEEDS_THE_SDK: &str = "this Plumbline was built without the AWS SDK; in its source folder, \
                                 run `cargo install --locked --path cli --features aws`";

/// The `eks:` section of an environment file.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Absent for the region of the credential chain.
    pub region: Option<String>,
    /// Credentials for any other account are refused.
    pub account: Option<AccountId>,
    pub kubernetes: KubernetesVersion,
    /// Absent for the first three that can hold the cluster.
    pub zones: Option<Zones>,
    pub system_nodes: SystemNodes,
    /// The image of Karpenter's nodes, as a node class's `alias`.
    pub ami_alias: String,
    /// The most CPUs that one pool may hold.
    pub cpu_limit: u32,
    /// How many runs at once the region's quotas must have room for.
    pub concurrent_runs: NonZeroU8,
    /// How long after its creation `plumbline sweep` may remove the cluster.
    pub expires_after: Duration,
    /// Who may reach the API server from outside its VPC.
    pub api_cidrs: Cidrs,
    /// The ARN of a policy that bounds every role that is created.
    pub permissions_boundary: Option<String>,
    pub tags: ExtraTags,
    #[serde(alias = "intervals")]
    pub pace: Intervals,
    pub helm: ChartSettings,
    /// From `--upgrade-from`.
    #[doc(hidden)]
    #[serde(skip)]
    pub upgrade_from: Option<OlderRelease>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            region: None,
            account: None,
            kubernetes: KubernetesVersion::default(),
            zones: None,
            system_nodes: SystemNodes::default(),
            ami_alias: "al2023@latest".into(),
            cpu_limit: 64,
            concurrent_runs: NonZeroU8::MIN,
            expires_after: Duration::from_secs(8 * 60 * 60),
            api_cidrs: Cidrs::default(),
            permissions_boundary: None,
            tags: ExtraTags::default(),
            pace: Intervals::default(),
            helm: ChartSettings::default(),
            upgrade_from: None,
        }
    }
}

/// The x86 nodes that carry Karpenter itself. Its chart wants a node for each of two replicas.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SystemNodes {
    pub instance_type: String,
    pub count: NonZeroU8,
}

impl Default for SystemNodes {
    fn default() -> Self {
        Self { instance_type: "m5.large".into(), count: NonZeroU8::MIN.saturating_add(1) }
    }
}

/// How often AWS is asked.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Intervals {
    /// Between two looks at a stack, or at a scenario's instances.
    #[serde(deserialize_with = "values::longer_than_zero")]
    pub poll: Duration,
    /// Between the two listings that must both find nothing after a teardown.
    #[serde(deserialize_with = "values::longer_than_zero")]
    pub recheck: Duration,
}

impl Default for Intervals {
    fn default() -> Self {
        Self { poll: Duration::from_secs(2), recheck: Duration::from_secs(60) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Settings, String> {
        plumbline_settings::parse(text, "eks.yaml").map_err(|error| error.to_string())
    }

    #[test]
    fn what_looks_like_a_number_keeps_its_zeros() {
        let settings = parse("kubernetes: 1.30\naccount: 012345678900").unwrap();
        assert_eq!(settings.kubernetes.as_str(), "1.30");
        assert_eq!(settings.account.unwrap().as_str(), "012345678900");
    }

    #[test]
    fn a_bad_value_is_refused_with_its_file_and_its_cure() {
        for (text, hint) in [
            ("kubernetes: v1.34.2", "like 1.34"),
            ("kubernetes: latest", "newest or oldest"),
            ("account: 1234", "twelve digits"),
            ("zones: [us-east-1a]", "two or three"),
            ("zones: [us-east-1a, us-east-1a]", "two or three"),
            ("api_cidrs: []", "at least one"),
            ("api_cidrs: [10.0.0.1]", "like 203.0.113.0/24"),
            ("tags: {plumbline.test/run: mine}", "reserved"),
            ("tags: {karpenter.sh/nodepool: mine}", "reserved"),
            ("pace: {poll: 0s}", "longer than"),
            ("intervals: {poll: 0s}", "longer than"),
        ] {
            let error = parse(text).unwrap_err();
            assert!(error.contains("eks.yaml") && error.contains(hint), "{text}: {error}");
        }
    }
}
