//! Values that are checked as they are read, and not a quarter of an hour into a stack.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
    net::Ipv4Addr,
    path::Path,
};

use plumbline_history::{Autoscaler, Version};
use plumbline_settings::Duration;
use plumbline_shared_cluster::ChartSettings;
use serde::{Deserialize, Deserializer, de::Error};

/// AWS, Karpenter and Plumbline set these themselves.
const RESERVED_TAGS: [&str; 6] =
    ["aws:", "eks:", "karpenter.k8s.aws/", "karpenter.sh/", "kubernetes.io/", "plumbline.test/"];

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

const NEWEST: &str = "newest";
const OLDEST: &str = "oldest";

/// A number such as `1.36`, or `newest` or `oldest` of those that EKS has in standard support.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct KubernetesVersion(String);

impl KubernetesVersion {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Absent until EKS has been asked.
    #[doc(hidden)]
    pub fn number(&self) -> Option<&str> {
        Some(self.as_str()).filter(|text| ![NEWEST, OLDEST].contains(text))
    }

    #[doc(hidden)]
    pub fn is_oldest(&self) -> bool {
        self.0 == OLDEST
    }
}

impl Default for KubernetesVersion {
    fn default() -> Self {
        Self(NEWEST.into())
    }
}

impl TryFrom<String> for KubernetesVersion {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        match text.strip_prefix("1.") {
            Some(minor) if is_number(minor) => Ok(Self(text)),
            None if [NEWEST, OLDEST].contains(&text.as_str()) => Ok(Self(text)),
            _ => Err(format!(
                "{text:?} is not a version that EKS takes; write one like 1.34, {NEWEST} or {OLDEST}"
            )),
        }
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct AccountId(String);

impl AccountId {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for AccountId {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        if is_number(&text) && text.len() == 12 {
            Ok(Self(text))
        } else {
            Err(format!("{text:?} is not an AWS account; write its twelve digits"))
        }
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "Vec<String>")]
pub struct Zones(Vec<String>);

impl Zones {
    pub fn names(&self) -> &[String] {
        &self.0
    }
}

impl TryFrom<Vec<String>> for Zones {
    type Error = &'static str;

    fn try_from(names: Vec<String>) -> Result<Self, Self::Error> {
        let are_distinct = BTreeSet::from_iter(&names).len() == names.len();
        if are_distinct && (2..=3).contains(&names.len()) {
            Ok(Self(names))
        } else {
            Err("name two or three different zones")
        }
    }
}

/// Displayed with commas between them, as CloudFormation takes a list.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "Vec<String>")]
pub struct Cidrs(Vec<String>);

impl Default for Cidrs {
    fn default() -> Self {
        Self(vec!["0.0.0.0/0".into()])
    }
}

impl TryFrom<Vec<String>> for Cidrs {
    type Error = String;

    fn try_from(blocks: Vec<String>) -> Result<Self, String> {
        let is_block = |text: &str| {
            text.split_once('/').is_some_and(|(address, bits)| {
                address.parse::<Ipv4Addr>().is_ok() && bits.parse().is_ok_and(|bits: u8| bits <= 32)
            })
        };
        match blocks.iter().find(|block| !is_block(block)) {
            Some(bad) => Err(format!("{bad:?} is not a block; write one like 203.0.113.0/24")),
            None if blocks.is_empty() => {
                Err("name at least one block, for Plumbline itself".into())
            }
            None => Ok(Self(blocks)),
        }
    }
}

impl fmt::Display for Cidrs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.join(","))
    }
}

/// The user's own tags, such as a cost centre.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(try_from = "BTreeMap<String, String>")]
pub struct ExtraTags(pub BTreeMap<String, String>);

impl TryFrom<BTreeMap<String, String>> for ExtraTags {
    type Error = String;

    fn try_from(tags: BTreeMap<String, String>) -> Result<Self, String> {
        match tags.keys().find(|key| RESERVED_TAGS.iter().any(|start| key.starts_with(start))) {
            Some(key) => Err(format!("the tag {key:?} is reserved; choose another key")),
            None => Ok(Self(tags)),
        }
    }
}

/// What upgrade scenarios start from.
#[derive(Clone, Debug)]
pub struct OlderRelease {
    pub version: Version,
    pub helm: ChartSettings,
}

impl OlderRelease {
    /// From the official chart, or from the repository that `tested` names without a tag.
    pub fn released(version: Version, tested: &ChartSettings) -> Self {
        let is_repository = |chart: &String| {
            chart.starts_with("oci://")
                && chart.rsplit('/').next().is_some_and(|it| !it.contains(':'))
        };
        Self { version, helm: Self::helm(tested.chart.clone().filter(is_repository), tested) }
    }

    pub fn in_folder(folder: &Path, tested: &ChartSettings) -> anyhow::Result<Self> {
        let helm = Self::helm(Some(folder.display().to_string()), tested);
        match helm.autoscaler(None)? {
            Autoscaler::Karpenter { version: Some(version) } => Ok(Self { version, helm }),
            _ => anyhow::bail!(
                "{} holds no Chart.yaml with an `appVersion`; on `eks`, --upgrade-from takes a \
                 version or a chart's folder",
                folder.display()
            ),
        }
    }

    /// The user's values serve both releases, but their image is the newer one.
    fn helm(chart: Option<String>, tested: &ChartSettings) -> ChartSettings {
        let mut values = tested.values.clone();
        if let Some(controller) = values.get_mut("controller").and_then(|it| it.as_object_mut()) {
            controller.remove("image");
        }
        ChartSettings { chart, image: None, values }
    }
}

pub(crate) fn longer_than_zero<'de, D: Deserializer<'de>>(from: D) -> Result<Duration, D::Error> {
    let duration = Duration::deserialize(from)?;
    if duration.0.is_zero() {
        Err(D::Error::custom("write a time longer than 0s"))
    } else {
        Ok(duration)
    }
}
