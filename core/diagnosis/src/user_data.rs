//! User data can hold secrets, so only what the checks need is kept of it.

use std::{collections::BTreeSet, io::Read};

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::read::GzDecoder;
use serde::Deserialize;

/// EC2 takes 16 KiB, which no honest archive inflates beyond this.
const LONGEST_INFLATED: u64 = 1 << 20;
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

    pub(crate) fn in_words(self) -> &'static str {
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

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(from = "String")]
pub struct UserData {
    pub formats: BTreeSet<Format>,
    pub is_empty: bool,
    pub sets_proxy: bool,
    pub cluster_name: Option<String>,
    /// The host and port alone.
    pub endpoint: Option<String>,
    /// In Base64.
    pub certificate_authority: Option<String>,
}

impl UserData {
    pub(crate) fn decode(base64: &str) -> Self {
        let mut bytes = BASE64_STANDARD.decode(base64).unwrap_or_default();
        let mut inflated = Vec::new();
        if GzDecoder::new(&*bytes).take(LONGEST_INFLATED).read_to_end(&mut inflated).is_ok() {
            bytes = inflated;
        }
        Self::read(&String::from_utf8_lossy(&bytes))
    }

    pub fn read(text: &str) -> Self {
        let words = words(text);
        let all = [Format::NodeConfig, Format::BootstrapScript, Format::Toml, Format::PowerShell];
        let formats = all.into_iter().filter(|it| words.iter().any(|word| it.is_marked_by(word)));
        let formats: BTreeSet<_> = formats.collect();
        // The last value counts, as Karpenter puts its own settings after the user's.
        let last = |key| values(&words, key).last();
        let named = |name, endpoint, ca| Self::naming(name, last(endpoint), last(ca));
        let cluster = match formats.first() {
            Some(Format::NodeConfig) => {
                named(name_in_node_config(text), "apiServerEndpoint", "certificateAuthority")
            }
            Some(Format::BootstrapScript) => {
                named(last(BOOTSTRAP_SCRIPT), "--apiserver-endpoint", "--b64-cluster-ca")
            }
            Some(Format::Toml) => named(last("cluster-name"), "api-server", "cluster-certificate"),
            Some(Format::PowerShell) => {
                named(last("-EKSClusterName"), "-APIServerEndpoint", "-Base64ClusterCA")
            }
            None => Self::default(),
        };
        let sets_proxy = text.to_lowercase().replace('-', "_").contains("https_proxy");
        Self { formats, is_empty: text.trim().is_empty(), sets_proxy, ..cluster }
    }

    /// Drops what is no literal value of its kind, such as a shell variable.
    pub(crate) fn naming(name: Option<&str>, endpoint: Option<&str>, ca: Option<&str>) -> Self {
        let is_name = |name: &&str| {
            name.starts_with(|c: char| c.is_ascii_alphanumeric()) && is_made_of(name, "-_")
        };
        Self {
            cluster_name: name.filter(is_name).map(str::to_owned),
            endpoint: endpoint.and_then(authority),
            certificate_authority: ca.filter(|it| is_made_of(it, "+/=")).map(str::to_owned),
            ..Self::default()
        }
    }
}

impl From<String> for UserData {
    fn from(text: String) -> Self {
        Self::read(&text)
    }
}

/// A URL's host and port, in a spelling that can be compared.
pub(crate) fn authority(url: &str) -> Option<String> {
    let authority = url.split_once("://")?.1.split(['/', '?', '#']).next()?.rsplit('@').next()?;
    let authority = authority.strip_suffix(":443").unwrap_or(authority);
    is_made_of(authority, "-.:[]").then(|| authority.to_lowercase())
}

fn is_made_of(text: &str, punctuation: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || punctuation.contains(c))
}

/// Much else is called `name`, so it counts only among the keys that follow `cluster`.
fn name_in_node_config(text: &str) -> Option<&str> {
    const SIBLINGS: [&str; 5] =
        ["apiServerEndpoint", "certificateAuthority", "cidr", "enableOutpost", "id"];
    let words = words(text);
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

fn values<'t>(words: &[&'t str], key: &str) -> impl Iterator<Item = &'t str> {
    words.windows(2).filter(move |pair| pair[0] == key).map(|pair| pair[1])
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    fn cluster(text: &str) -> [Option<String>; 3] {
        let read = UserData::read(text);
        [read.cluster_name, read.endpoint, read.certificate_authority]
    }

    #[test]
    fn every_format_gives_its_cluster() {
        for text in [
            "apiVersion: node.eks.aws/v1alpha1\r\nspec:\r\n  cluster:\r\n    apiServerEndpoint: \
             https://A.example\r\n    name: prod\r\n    certificateAuthority: Y2E=\r\n",
            r#"{"apiVersion":"node.eks.aws/v1alpha1","spec":{"cluster":{"name":"prod",
               "apiServerEndpoint":"https://a.example/","certificateAuthority":"Y2E="}}}"#,
            "/etc/eks/bootstrap.sh 'prod' --apiserver-endpoint 'https://a.example:443' \\\n\
             --b64-cluster-ca Y2E=",
            "[settings.kubernetes]\napi-server = 'https://me:secret@a.example'\n\
             cluster-name = \"prod\"\ncluster-certificate = 'Y2E='",
            "$F = \"$env:ProgramFiles\\Amazon\\EKS\\Start-EKSBootstrap.ps1\"\n& $F -EKSClusterName \
             'prod' -APIServerEndpoint 'https://a.example' -Base64ClusterCA 'Y2E='",
        ] {
            assert_eq!(cluster(text), ["prod", "a.example", "Y2E="].map(|it| Some(it.into())));
        }
    }

    #[test]
    fn variables_flags_and_other_names_are_not_taken_for_the_cluster() {
        for text in [
            "/etc/eks/bootstrap.sh ${NAME} --apiserver-endpoint https://$HOST --b64-cluster-ca $CA",
            "/etc/eks/bootstrap.sh --use-max-pods false",
            "# /etc/eks/bootstrap.sh old",
            "apiVersion: node.eks.aws/v1alpha1\ncluster:\n  cidr: 10.0.0.0/8\nuser:\n  name: hunter2",
        ] {
            assert_eq!(cluster(text), [None, None, None], "{text}");
        }
    }

    #[test]
    fn compressed_user_data_is_read() {
        let mut gzip = flate2::write::GzEncoder::new(Vec::new(), Default::default());
        gzip.write_all(b"/etc/eks/bootstrap.sh prod").unwrap();
        let read = UserData::decode(&BASE64_STANDARD.encode(gzip.finish().unwrap()));
        assert_eq!(read.formats, [Format::BootstrapScript].into());
    }
}
