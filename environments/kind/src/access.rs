use anyhow::{Context, Result, anyhow};
use base64::{Engine, prelude::BASE64_STANDARD};
use kube::{Client, Config, config::Kubeconfig};

/// The way to a kind cluster's API server.
#[derive(Clone)]
pub struct Access {
    /// It never retries by itself, because the controller's recorded requests go through it.
    pub client: Client,
    pub url: String,
    pub ca_pem: String,
}

impl Access {
    pub async fn from_kubeconfig(text: &str) -> Result<Self> {
        // The cause would quote the text, and so its key.
        let kubeconfig = Kubeconfig::from_yaml(text)
            .map_err(|_| anyhow!("kind gave a kubeconfig that is not valid"))?;
        let cluster = kubeconfig.clusters.first().and_then(|named| named.cluster.clone());
        let parts = cluster.and_then(|it| it.server.zip(it.certificate_authority_data));
        let (url, authority) = parts.context("kind's kubeconfig names no server")?;
        let ca_pem = String::from_utf8(BASE64_STANDARD.decode(authority)?)?;
        let mut config = Config::from_custom_kubeconfig(kubeconfig, &Default::default()).await?;
        (config.default_retry, config.proxy_url) = (false, None);
        Ok(Self { client: config.try_into()?, url, ca_pem })
    }
}
