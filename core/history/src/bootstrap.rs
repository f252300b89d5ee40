//! What a node class says about how its instances boot.

use serde::{Deserialize, Serialize};
use wildmatch::WildMatch;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Bootstrap {
    /// `amiFamily`, which decides the user data that Karpenter writes.
    pub family: Option<String>,
    /// Those that it resolved, or else those that it selects.
    pub images: Vec<ClassImage>,
    /// The user data itself can hold secrets.
    pub has_user_data: bool,
    pub has_kms_key: bool,
    pub refuses_public_address: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ClassImage {
    pub id: Option<String>,
    /// A name, a pattern of names or an SSM parameter.
    pub name: Option<String>,
}

/// An image as AWS or Canonical publish it.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PublishedImage {
    /// It reads the user data of this `amiFamily`.
    ForEks(&'static str),
    WithoutKubelet,
}

impl PublishedImage {
    pub fn named(name: &str) -> Option<Self> {
        use PublishedImage::{ForEks, WithoutKubelet};
        const PATTERNS: [(&str, PublishedImage); 13] = [
            ("amazon-eks-node-al2023-*", ForEks("AL2023")),
            ("/aws/service/eks/*/amazon-linux-2023/*", ForEks("AL2023")),
            ("amazon-eks*-node-1.*", ForEks("AL2")),
            ("/aws/service/eks/*/amazon-linux-2*", ForEks("AL2")),
            ("ubuntu-eks*/k8s_1.*", ForEks("AL2")),
            ("bottlerocket-aws-k8s-*", ForEks("Bottlerocket")),
            ("/aws/service/bottlerocket/aws-k8s-*", ForEks("Bottlerocket")),
            ("Windows_Server-*-EKS_Optimized-*", ForEks("Windows")),
            ("al2023-ami-*", WithoutKubelet),
            ("amzn2-ami-*", WithoutKubelet),
            ("bottlerocket-aws-ecs-*", WithoutKubelet),
            ("ubuntu/images/*", WithoutKubelet),
            ("Windows_Server-*", WithoutKubelet),
        ];
        let first = PATTERNS.iter().find(|(pattern, _)| WildMatch::new(pattern).matches(name));
        first.map(|&(_, image)| image)
    }
}
