use std::{path::Path, time::Duration};

use anyhow::{Context, Result, anyhow, ensure};
use kube::{
    Client, Config,
    config::{KubeConfigOptions, Kubeconfig},
};

const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);

/// The kubeconfig at `path` or else the usual one, and the name of the context that is meant.
pub fn kubeconfig_and_context(
    path: Option<&Path>,
    context: Option<String>,
) -> Result<(Kubeconfig, String)> {
    let kubeconfig = match path {
        Some(path) => Kubeconfig::read_from(path),
        None => Kubeconfig::read(),
    };
    // The cause would quote the file, and so its credentials.
    let kubeconfig = kubeconfig.map_err(|error| match error {
        kube::config::KubeconfigError::ReadConfig(cause, path) => {
            anyhow!("cannot read the kubeconfig {}: {cause}", path.display())
        }
        _ => anyhow!("the kubeconfig is not valid; `kubectl config view` says why"),
    })?;
    let known: Vec<_> = kubeconfig.contexts.iter().map(|it| it.name.as_str()).collect();
    let hint = format!("--context takes one of: {}", known.join(", "));
    let context = context.or_else(|| kubeconfig.current_context.clone());
    let context = (context.filter(|name| !name.is_empty()))
        .with_context(|| format!("the kubeconfig has no current context; {hint}"))?;
    ensure!(known.contains(&&*context), "the kubeconfig has no context `{context}`; {hint}");
    Ok((kubeconfig, context))
}

/// A client for a context of `kubeconfig`, or for its current one.
pub async fn connect(kubeconfig: Kubeconfig, context: Option<String>) -> Result<Client> {
    let options = KubeConfigOptions { context, ..KubeConfigOptions::default() };
    Ok(Config::from_custom_kubeconfig(kubeconfig, &options).await?.try_into()?)
}

pub async fn kubernetes_version(client: &Client) -> Result<String> {
    let info = with_timeout(client.apiserver_version()).await;
    Ok(info.context("the API server does not answer")?.git_version)
}

/// Keeps a request to a dead cluster from hanging.
pub async fn with_timeout<T>(request: impl Future<Output = kube::Result<T>>) -> Result<T> {
    match tokio::time::timeout(REQUEST_TIMEOUT, request).await {
        Ok(Err(kube::Error::Api(status))) => Err(anyhow!(ApiError(*status))),
        Ok(outcome) => Ok(outcome?),
        Err(_) => Err(anyhow!("no answer within {REQUEST_TIMEOUT:?}")),
    }
}

/// The API server's own words, without the dump that kube adds to them.
#[derive(Debug, thiserror::Error)]
#[error("{}", .0.message)]
struct ApiError(kube::core::Status);

/// The HTTP status with which the API server refused a request made [`with_timeout`].
pub fn status_code(error: &anyhow::Error) -> Option<u16> {
    error.downcast_ref::<ApiError>().map(|refusal| refusal.0.code)
}
