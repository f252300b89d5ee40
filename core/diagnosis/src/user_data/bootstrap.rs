//! The format of user data, and the cluster that it names.

use std::collections::BTreeSet;

const BOOTSTRAP_SCRIPT: &str = "/etc/eks/bootstrap.sh";

/// A way of telling an image which cluster to join.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Format {
    NodeConfig,
    BootstrapScript,
    Toml,
    PowerShell,
}

impl Format {
    /// What Karpenter writes for an image family, named in lower case.
    pub(crate) fn of_family(family: &str) -> Option<Self> {
        match family {
            "al2023" => Some(Self::NodeConfig),
            "al2" | "ubuntu" => Some(Self::BootstrapScript),
            "bottlerocket" => Some(Self::Toml),
            _ => family.starts_with("windows").then_some(Self::PowerShell),
        }
    }

    pub(crate) fn family(self) -> &'static str {
        match self {
            Self::NodeConfig => "AL2023",
            Self::BootstrapScript => "AL2",
            Self::Toml => "Bottlerocket",
            Self::PowerShell => "Windows",
        }
    }

    pub(crate) fn description(self) -> &'static str {
        match self {
            Self::NodeConfig => "a NodeConfig",
            Self::BootstrapScript => "a call of /etc/eks/bootstrap.sh",
            Self::Toml => "Bottlerocket's TOML",
            Self::PowerShell => "a call of Start-EKSBootstrap.ps1",
        }
    }

    fn is_marked_by(self, word: &str) -> bool {
        match self {
            Self::NodeConfig => word.starts_with("node.eks.aws/v1"),
            Self::BootstrapScript => word == BOOTSTRAP_SCRIPT,
            Self::Toml => word.starts_with("[settings") || word.starts_with("settings.kubernetes"),
            Self::PowerShell => word.ends_with("Start-EKSBootstrap.ps1"),
        }
    }
}

/// The values are as written, so one may be a shell variable or hold a secret.
#[doc(hidden)]
#[derive(Default)]
pub struct Bootstrap<'t> {
    /// The values are read in the first of these.
    pub formats: BTreeSet<Format>,
    pub cluster_name: Option<&'t str>,
    pub endpoint: Option<&'t str>,
    /// In Base64.
    pub certificate_authority: Option<&'t str>,
}

impl<'t> Bootstrap<'t> {
    pub fn read(text: &'t str) -> Self {
        use Format::*;
        let words = words(text);
        let all = [NodeConfig, BootstrapScript, Toml, PowerShell].into_iter();
        let formats: BTreeSet<_> =
            all.filter(|it| words.iter().any(|word| it.is_marked_by(word))).collect();
        // The last value counts, as Karpenter puts its own settings after the user's.
        let last = |key| words.windows(2).rfind(|pair| pair[0] == key).map(|pair| pair[1]);
        let (cluster_name, endpoint, ca) = match formats.first() {
            Some(NodeConfig) => {
                (name_in_node_config(&words), "apiServerEndpoint", "certificateAuthority")
            }
            Some(BootstrapScript) => {
                (last(BOOTSTRAP_SCRIPT), "--apiserver-endpoint", "--b64-cluster-ca")
            }
            Some(Toml) => (last("cluster-name"), "api-server", "cluster-certificate"),
            Some(PowerShell) => (last("-EKSClusterName"), "-APIServerEndpoint", "-Base64ClusterCA"),
            None => return Self::default(),
        };
        Self { formats, cluster_name, endpoint: last(endpoint), certificate_authority: last(ca) }
    }
}

/// Much else is called `name`, so it counts only among the keys that follow `cluster`.
fn name_in_node_config<'t>(words: &[&'t str]) -> Option<&'t str> {
    const SIBLINGS: [&str; 5] =
        ["apiServerEndpoint", "certificateAuthority", "cidr", "enableOutpost", "id"];
    let starts = words.iter().enumerate().filter(|(_, word)| **word == "cluster");
    let mut names = starts.filter_map(|(start, _)| {
        let mut pairs = words[start + 1..].chunks_exact(2);
        pairs.find(|pair| !SIBLINGS.contains(&pair[0])).filter(|pair| pair[0] == "name")
    });
    names.next_back().map(|pair| pair[1])
}

/// Without comments and punctuation, YAML, JSON, TOML and shell all put a value after its key.
fn words(text: &str) -> Vec<&str> {
    (text.lines().filter(|line| !line.trim_start().starts_with('#')))
        .flat_map(|line| line.split(|c: char| c.is_whitespace() || "'\",".contains(c)))
        .map(|word| word.trim_end_matches(':'))
        .filter(|word| !word.chars().all(|c| "=\\{}:".contains(c)))
        .collect()
}
