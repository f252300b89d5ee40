//! The way into a cluster's API server, for our own client and for Helm.

use std::{fs, path::PathBuf};

use anyhow::{Context, Result};
use kube::config::Kubeconfig;
use plumbline_shared_cluster::connect;
use serde_json::json;
use tempfile::TempDir;
use tokio_util::task::AbortOnDropHandle;

use crate::{
    account::Account,
    error::Called,
    run::RunId,
    token::{REFRESH, TokenFile},
};

pub(crate) struct Access {
    pub client: kube::Client,
    pub kubeconfig: PathBuf,
    _refreshing: AbortOnDropHandle<()>,
    /// Private to the user, and apart from a run's output, which gets published.
    _folder: TempDir,
}

impl Access {
    pub async fn open(account: &Account, run: &RunId) -> Result<Self> {
        let cluster = account.eks.describe_cluster().name(run.as_str()).send().await;
        let cluster = cluster.called("eks:DescribeCluster")?.cluster;
        let (endpoint, authority) = cluster
            .and_then(|cluster| Some((cluster.endpoint?, cluster.certificate_authority?.data?)))
            .with_context(|| format!("the cluster {run} has no endpoint"))?;

        let folder = private_folder()?;
        let token = folder.path().join("token");
        let file = TokenFile {
            path: token.clone(),
            provider: account
                .config
                .credentials_provider()
                .context("no AWS credentials are set")?,
            region: account.region.clone(),
            cluster: run.to_string(),
        };
        let refreshing = file.keep_fresh(REFRESH).await?;

        let kubeconfig = folder.path().join("kubeconfig");
        let cluster = json!({"server": endpoint, "certificate-authority-data": authority});
        let document = json!({
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": run, "cluster": cluster}],
            "users": [{"name": run, "user": {"tokenFile": token}}],
            "contexts": [{"name": run, "context": {"cluster": run, "user": run}}],
            "current-context": run,
        });
        fs::write(&kubeconfig, document.to_string())?;
        let client = connect(Kubeconfig::read_from(&kubeconfig)?, None).await?;
        Ok(Self { client, kubeconfig, _refreshing: refreshing, _folder: folder })
    }
}

fn private_folder() -> Result<TempDir> {
    use std::os::unix::fs::PermissionsExt;
    let owner_only = fs::Permissions::from_mode(0o700);
    let folder =
        tempfile::Builder::new().prefix("plumbline-eks-").permissions(owner_only).tempdir();
    folder.context("cannot make a temporary folder for the cluster's token")
}
