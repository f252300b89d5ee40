//! Reads EC2 user data, for a diagnosis and for the fakes.

mod bootstrap;
mod kubelet;

use std::{collections::BTreeSet, io::Read};

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::read::GzDecoder;
use serde::Deserialize;

pub use self::{
    bootstrap::{Bootstrap, Format},
    kubelet::KubeletConfig,
};

/// EC2 takes 16 KiB, which no honest archive inflates beyond this.
const MAX_INFLATED_BYTES: u64 = 1 << 20;

/// User data can hold secrets, so only what the checks need is kept of it.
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
        if GzDecoder::new(&*bytes).take(MAX_INFLATED_BYTES).read_to_end(&mut inflated).is_ok() {
            bytes = inflated;
        }
        Self::read(&String::from_utf8_lossy(&bytes))
    }

    pub fn read(text: &str) -> Self {
        let Bootstrap { formats, cluster_name, endpoint, certificate_authority } =
            Bootstrap::read(text);
        let cluster = Self::for_cluster(cluster_name, endpoint, certificate_authority);
        let sets_proxy = text.to_lowercase().replace('-', "_").contains("https_proxy");
        Self { formats, is_empty: text.trim().is_empty(), sets_proxy, ..cluster }
    }

    /// Drops what is no literal value of its kind, such as a shell variable.
    pub(crate) fn for_cluster(
        name: Option<&str>,
        endpoint: Option<&str>,
        ca: Option<&str>,
    ) -> Self {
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
