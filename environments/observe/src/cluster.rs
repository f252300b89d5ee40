//! Reaches a cluster, and finds Karpenter in it.

use std::path::PathBuf;

use anyhow::{Context, Result};
use k8s_openapi::api::core::v1::Pod;
use kube::{Api, Client, ResourceExt, api::ListParams};
use plumbline_history::Version;
use plumbline_shared_cluster::{
    ControllerPods, connect, kubeconfig_and_context, kubernetes_version, status_code, with_timeout,
};

use crate::kinds::ServedKind;

/// Where Karpenter's guide installs it, and where it did up to v0.32.
const USUAL_NAMESPACES: [&str; 2] = ["kube-system", "karpenter"];

/// What the user says of the cluster.
#[derive(Clone, Debug, Default)]
pub struct Target {
    pub kubeconfig: Option<PathBuf>,
    pub context: Option<String>,
    /// That of the controller's pods.
    pub namespace: Option<String>,
    pub selector: Option<String>,
    /// The release, in case the pods do not tell it.
    pub karpenter: Option<Version>,
}

pub struct Cluster {
    pub context: String,
    pub(crate) client: Client,
    pub(crate) kubernetes: String,
    pub(crate) karpenter: Option<Version>,
    pub(crate) kinds: Vec<ServedKind>,
    pub(crate) controller: Controller,
}

pub(crate) enum Controller {
    Pods(ControllerPods, Vec<Pod>),
    /// As with EKS Auto Mode. It holds what to tell the user.
    NotFound(String),
    /// It holds the permission that is missing.
    Forbidden(String),
}

impl Cluster {
    pub async fn reach(target: &Target) -> Result<Self> {
        let (kubeconfig, context) =
            kubeconfig_and_context(target.kubeconfig.as_deref(), target.context.clone())?;
        let reach = async {
            let client = connect(kubeconfig, Some(context.clone())).await?;
            let kubernetes = kubernetes_version(&client).await?;
            let kinds = ServedKind::all(&client).await?;
            let controller = Controller::find(&client, target).await?;
            let found = match &controller {
                // During a rollout there are two, and each pod's start is recorded with its own.
                Controller::Pods(pods, _) => pods.version(&client).await.ok().flatten(),
                _ => None,
            };
            let (context, karpenter) = (context.clone(), found.or(target.karpenter));
            anyhow::Ok(Self { context, client, kubernetes, karpenter, kinds, controller })
        };
        reach.await.with_context(|| format!("cannot use the context `{context}`"))
    }

    /// Why there will be no log, where no permission is to blame.
    pub fn warning(&self) -> Option<&str> {
        match &self.controller {
            Controller::NotFound(why) => Some(why),
            _ => None,
        }
    }
}

impl Controller {
    async fn find(client: &Client, target: &Target) -> Result<Self> {
        let selector = target.selector.clone().unwrap_or(ControllerPods::default().selector);
        let places = match &target.namespace {
            Some(namespace) => vec![Some(namespace.as_str())],
            None => USUAL_NAMESPACES.map(Some).into_iter().chain([None]).collect(),
        };
        let (params, mut is_forbidden) = (ListParams::default().labels(&selector), false);
        for place in places {
            let api: Api<Pod> = match place {
                Some(namespace) => Api::namespaced(client.clone(), namespace),
                None => Api::all(client.clone()),
            };
            let mut pods = match with_timeout(api.list(&params)).await {
                Err(error) if is_refusal(&error) => {
                    is_forbidden = true;
                    continue;
                }
                listed => {
                    listed.with_context(|| format!("cannot list pods with {selector}"))?.items
                }
            };
            if let Some(namespace) = pods.first().and_then(Pod::namespace) {
                pods.retain(|pod| pod.namespace().as_ref() == Some(&namespace));
                return Ok(Self::Pods(ControllerPods { namespace, selector }, pods));
            }
        }
        Ok(match is_forbidden {
            true => Self::Forbidden(missing("list", "the controller's pods")),
            false => Self::NotFound(format!(
                "no pod has {selector}, so the controller's log is left out; if the controller runs \
                 in the cluster, give --namespace and --selector"
            )),
        })
    }
}

pub(crate) fn is_refusal(error: &anyhow::Error) -> bool {
    let of_kube = || match error.downcast_ref() {
        Some(kube::Error::Api(status)) => Some(status.code),
        _ => None,
    };
    status_code(error).or_else(of_kube) == Some(http::StatusCode::FORBIDDEN.as_u16())
}

pub(crate) fn missing(verbs: &str, what: &str) -> String {
    format!("no permission to {verbs} {what}")
}

pub(crate) fn missing_log(pods: &ControllerPods) -> String {
    missing("get", &format!("pods/log in {}", pods.namespace))
}
