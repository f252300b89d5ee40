//! Which image a piece of user data is for, and which cluster it points at. The rest of it is the
//! kubelet's business.

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::account::{clusters::Cluster, images::System};

const BOOTSTRAP_SCRIPT: &str = "/etc/eks/bootstrap.sh";

#[derive(Default)]
pub struct UserData {
    pub written_for: Option<System>,
    name: Option<String>,
    endpoint: Option<String>,
    /// In Base64.
    ca: Option<String>,
}

impl UserData {
    pub fn read(bytes: &[u8]) -> Self {
        let text = String::from_utf8_lossy(bytes);
        let words = words(&text);
        // The last value counts, as Karpenter puts its own settings after the user's.
        let last = |key| values(&words, key).last();
        let read = |system, name, endpoint, ca| Self {
            written_for: Some(system),
            name,
            endpoint: last(endpoint),
            ca: last(ca),
        };
        if words.iter().any(|word| word.starts_with("node.eks.aws/v1")) {
            let cluster = words.iter().rposition(|word| *word == "cluster");
            let name = cluster.and_then(|start| values(&words[start..], "name").next());
            read(System::Al2023, name, "apiServerEndpoint", "certificateAuthority")
        } else if words.contains(&BOOTSTRAP_SCRIPT) {
            read(System::Al2, last(BOOTSTRAP_SCRIPT), "--apiserver-endpoint", "--b64-cluster-ca")
        } else if words.iter().any(|word| word.starts_with("[settings")) {
            read(System::Bottlerocket, last("cluster-name"), "api-server", "cluster-certificate")
        } else {
            Self::default()
        }
    }

    /// What it leaves out cannot disagree, and neither can a cluster that was given no CA.
    pub fn agrees_with(&self, cluster: &Cluster) -> bool {
        let same_url = |url: &String| {
            url.trim_end_matches('/').eq_ignore_ascii_case(cluster.endpoint.trim_end_matches('/'))
        };
        let holds_ca = |encoded: &String| {
            let bundle = BASE64_STANDARD.decode(encoded).unwrap_or_default();
            String::from_utf8_lossy(&bundle).contains(cluster.ca.trim())
        };
        self.name.as_ref().is_none_or(|name| *name == cluster.name)
            && self.endpoint.as_ref().is_none_or(same_url)
            && self.ca.as_ref().is_none_or(holds_ca)
    }
}

/// Without comments and punctuation, YAML, JSON, TOML and shell all put a value after its key.
fn words(text: &str) -> Vec<&str> {
    (text.lines().filter(|line| !line.trim_start().starts_with('#')))
        .flat_map(|line| line.split(|c: char| c.is_whitespace() || "'\"{},".contains(c)))
        .map(|word| word.trim_end_matches(':'))
        .filter(|word| !["", "=", "\\"].contains(word))
        .collect()
}

/// Leaves out what is a flag, a shell variable or the start of a YAML block.
fn values(words: &[&str], key: &str) -> impl Iterator<Item = String> {
    let pairs = words.windows(2).filter(move |pair| pair[0] == key);
    pairs.map(|pair| pair[1].to_owned()).filter(|value| !value.starts_with(['-', '$', '|', '>']))
}
