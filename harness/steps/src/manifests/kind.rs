use strum::VariantArray;

/// The kinds that bear on nodes, in the order in which they have to be made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display, VariantArray)]
pub enum Kind {
    PriorityClass,
    #[strum(to_string = "EC2NodeClass")]
    NodeClass,
    NodeOverlay,
    NodePool,
    NodeClaim,
    Node,
    DaemonSet,
    Pod,
    StatefulSet,
    Deployment,
    PodDisruptionBudget,
}

impl Kind {
    /// In any case of letters.
    pub fn named(name: &str) -> Option<Self> {
        Self::VARIANTS.iter().copied().find(|kind| kind.to_string().eq_ignore_ascii_case(name))
    }

    pub fn api_version(self) -> &'static str {
        match self {
            Self::PriorityClass => "scheduling.k8s.io/v1",
            Self::NodeClass => "karpenter.k8s.aws/v1",
            Self::NodeOverlay => "karpenter.sh/v1alpha1",
            Self::NodePool | Self::NodeClaim => "karpenter.sh/v1",
            Self::Node | Self::Pod => "v1",
            Self::DaemonSet | Self::StatefulSet | Self::Deployment => "apps/v1",
            Self::PodDisruptionBudget => "policy/v1",
        }
    }

    /// Other projects have kinds of the same names.
    pub fn is_in(self, api_version: &str) -> bool {
        let group = |text| str::split_once(text, '/').map(|(group, _)| group);
        group(self.api_version()) == group(api_version)
    }

    pub fn is_karpenters(self) -> bool {
        matches!(self, Self::NodeClass | Self::NodeOverlay | Self::NodePool | Self::NodeClaim)
    }

    pub fn makes_pods(self) -> bool {
        matches!(self, Self::DaemonSet | Self::StatefulSet | Self::Deployment)
    }

    pub fn is_namespaced(self) -> bool {
        self.makes_pods() || matches!(self, Self::Pod | Self::PodDisruptionBudget)
    }
}
