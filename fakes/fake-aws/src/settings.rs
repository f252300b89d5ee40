use std::{
    collections::BTreeMap,
    net::{Ipv4Addr, SocketAddr},
    ops::RangeInclusive,
    time::Duration,
};

use crate::InstanceRange;

pub const ACCOUNT_ID: &str = "000000000000";
pub const REGION: &str = "us-east-1";

#[derive(Clone, Debug)]
pub struct Settings {
    /// Port 0 takes a free one. Nothing is authenticated, so keep to addresses of this machine.
    pub bind: SocketAddr,
    /// Also the name of the interruption queue.
    pub cluster_name: String,
    /// The URL of the API server.
    pub cluster_endpoint: String,
    /// The API server's certificate authority, as PEM.
    pub cluster_ca: String,
    /// Such as `1.34`. A leading `v` and a patch number are ignored.
    pub kubernetes_version: String,
    pub service_cidr: String,
    /// How long an instance is `pending`.
    pub boot_time: Duration,
    /// How long an instance is `stopping` or `shutting-down`.
    pub stop_time: Duration,
    /// Each instance takes up to this much longer than `stop_time`, by chance.
    pub stop_jitter: Duration,
    /// How long a kubelet takes from its instance's launch to a Ready Node, by chance.
    pub ready_time: RangeInclusive<Duration>,
    pub instance_range: InstanceRange,
    /// How long after its warning a spot instance is taken.
    pub spot_warning_time: Duration,
    /// Tags of the node class, and of stray instances.
    pub extra_tags: BTreeMap<String, String>,
    /// False lets every instance join, for an extension that serves a cluster or network of its own.
    pub has_obstacles: bool,
    pub authentication: Authentication,
    pub dns: Dns,
    /// The services that have an endpoint in the VPC, such as `ec2` and `s3`.
    pub vpc_endpoints: Vec<String>,
    /// Switches EBS encryption on for the whole account, with this key for volumes that name none.
    pub default_ebs_key: Option<String>,
}

/// Where the cluster looks up a role: in its access entries, in `aws-auth`, or in both.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
pub enum Authentication {
    Api,
    ApiAndConfigMap,
    ConfigMap,
}

/// The VPC's DNS settings, of which all but the first keep every instance from joining.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dns {
    Working,
    /// `enableDnsSupport` is off.
    NoResolver,
    /// `enableDnsHostnames` is off.
    NoHostnames,
    /// The DHCP options set no `domain-name`.
    NoDomainName,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            bind: (Ipv4Addr::LOCALHOST, 0).into(),
            cluster_name: "plumbline".into(),
            cluster_endpoint: "https://127.0.0.1:6443".into(),
            cluster_ca: String::new(),
            kubernetes_version: "1.34".into(),
            service_cidr: "10.100.0.0/16".into(),
            boot_time: Duration::from_secs(1),
            stop_time: Duration::from_secs(1),
            stop_jitter: Duration::ZERO,
            ready_time: Duration::ZERO..=Duration::ZERO,
            instance_range: InstanceRange::Small,
            spot_warning_time: Duration::from_secs(120),
            extra_tags: BTreeMap::new(),
            has_obstacles: true,
            authentication: Authentication::ApiAndConfigMap,
            dns: Dns::Working,
            vpc_endpoints: vec!["s3".into()],
            default_ebs_key: None,
        }
    }
}

impl Settings {
    /// The IAM role of the cluster's nodes.
    pub fn node_role(&self) -> String {
        format!("KarpenterNodeRole-{}", self.cluster_name)
    }

    #[doc(hidden)]
    pub fn draw_ready_time(&self) -> Duration {
        let (shortest, longest) = (*self.ready_time.start(), *self.ready_time.end());
        shortest + longest.saturating_sub(shortest).mul_f64(fastrand::f64())
    }

    pub(crate) fn draw_stop_time(&self) -> Duration {
        self.stop_time + self.stop_jitter.mul_f64(fastrand::f64())
    }

    pub(crate) fn minor_version(&self) -> String {
        let parts = self.kubernetes_version.trim_start_matches('v').split('.');
        parts.take(2).collect::<Vec<_>>().join(".")
    }
}
