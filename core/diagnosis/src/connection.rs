use anyhow::{Result, anyhow, bail};
use kube::{
    Client, Config,
    config::{KubeConfigOptions, KubeconfigError},
};

use crate::user_data::authority;

/// The cluster of a kubeconfig's context.
pub struct Connection {
    pub client: Client,
    /// The API server's.
    pub url: String,
}

impl Connection {
    /// Its errors leave out their causes, which would quote credentials.
    pub async fn open(context: Option<String>) -> Result<Self> {
        let options = KubeConfigOptions { context, ..KubeConfigOptions::default() };
        let config = match Config::from_kubeconfig(&options).await {
            Ok(config) => config,
            Err(KubeconfigError::ReadConfig(cause, path)) => {
                bail!("cannot read the kubeconfig {}: {cause}; set KUBECONFIG", path.display())
            }
            Err(KubeconfigError::LoadContext(_) | KubeconfigError::CurrentContextNotSet) => {
                bail!("no such context; --context takes one of `kubectl config get-contexts`")
            }
            Err(_) => bail!("the kubeconfig is not valid; `kubectl config view` says why"),
        };
        let url = config.cluster_url.to_string();
        let client = Client::try_from(config).map_err(|_| {
            anyhow!("the kubeconfig's credentials fail; `kubectl version` says why")
        })?;
        Ok(Self { client, url })
    }

    /// None unless the API server has one of EKS's own names.
    pub fn region(&self) -> Option<String> {
        region_in(&self.url)
    }
}

fn region_in(url: &str) -> Option<String> {
    let host = authority(url)?;
    let (before, _) = host.split_once(".eks.amazonaws.com").or(host.split_once(".api.aws"))?;
    before.rsplit('.').next().map(str::to_owned)
}

#[cfg(test)]
mod tests {
    use super::region_in;

    #[test]
    fn only_an_endpoint_of_eks_names_a_region() {
        assert_eq!(
            region_in("https://AB12.gr7.eu-west-1.eks.amazonaws.com/").unwrap(),
            "eu-west-1"
        );
        assert_eq!(region_in("https://AB12.eks-cluster.us-east-2.api.aws").unwrap(), "us-east-2");
        assert_eq!(region_in("https://127.0.0.1:6443"), None);
    }
}
