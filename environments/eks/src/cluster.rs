//! A run's cluster once its stack is complete.

use std::{sync::Arc, time::Duration};

use anyhow::{Context, Result};
use plumbline_eks_settings::Options;
use plumbline_shared_cluster::{
    ControllerPods, Deployed, Helm, Installation, SharedCluster, kubernetes_version,
};
use serde_json::{Value, json};
use tokio::time::timeout;

use crate::{access::Access, account::Account, run::Run, stack::Outputs};

/// How long the controller's pods may take to come or go.
const HELM_TIMEOUT: Duration = Duration::from_secs(10 * 60);
/// How long a teardown waits for the controller to clean up, before it does so itself.
const GRACE: Duration = Duration::from_secs(5 * 60);

pub(crate) struct Cluster {
    pub account: Arc<Account>,
    pub run: Run,
    pub outputs: Outputs,
    pub shared: SharedCluster,
    helm: Helm,
    _access: Access,
}

impl Cluster {
    pub async fn connect(account: Arc<Account>, run: &Run, options: &Options) -> Result<Self> {
        let outputs = Outputs::of(&account, &run.id).await?.with_context(|| {
            format!("the stack {} is gone or incomplete; `plumbline down` removes the rest", run.id)
        })?;
        let access = Access::open(&account, &run.id).await?;
        let shared = SharedCluster {
            client: access.client.clone(),
            node_class: node_class(run, &outputs, &options.settings.ami_alias),
            node_pool: None,
            cpu_limit: Some(options.settings.cpu_limit),
            controller: Some(ControllerPods::default()),
            deletion: options.deadlines.wait,
        };
        let helm = Helm::new(access.kubeconfig.clone());
        Ok(Self { account, run: run.clone(), outputs, shared, helm, _access: access })
    }

    pub async fn install(&self, options: &Options) -> Result<Deployed> {
        let installation = installation(options, self.run.id.as_str(), &self.outputs.queue_name);
        self.helm.install(&installation).await?;
        let deployed =
            self.deployed().await?.context("Helm has finished, and no controller runs")?;
        installation.check_image(&deployed.image)?;
        Ok(deployed)
    }

    pub async fn deployed(&self) -> Result<Option<Deployed>> {
        Deployed::find(&ControllerPods::default(), &self.shared.client).await
    }

    /// Lets the controller remove its nodes, and then stops it, so that it replaces none.
    pub async fn empty(&self) -> Result<()> {
        kubernetes_version(&self.shared.client).await?;
        let cleared = timeout(GRACE, self.shared.clear_all()).await;
        self.helm.uninstall(GRACE).await?;
        cleared.context("the controller did not remove its nodes in time")?
    }
}

pub(crate) fn installation<'a>(
    options: &'a Options,
    cluster: &str,
    queue: &str,
) -> Installation<'a> {
    let resources = json!({"requests": {"cpu": "1", "memory": "1Gi"}, "limits": {"memory": "2Gi"}});
    Installation {
        settings: &options.settings.helm,
        version: options.karpenter,
        values: json!({
            "settings": {"clusterName": cluster, "interruptionQueue": queue},
            // The stack gives the controller's role to this name.
            "serviceAccount": {"name": "karpenter"},
            "replicas": options.settings.system_nodes.count.get().min(2),
            "logLevel": "debug",
            "controller": {"resources": resources},
        }),
        variables: &options.controller_env,
        timeout: HELM_TIMEOUT,
    }
}

fn node_class(run: &Run, outputs: &Outputs, ami_alias: &str) -> Value {
    json!({
        "apiVersion": "karpenter.k8s.aws/v1",
        "kind": "EC2NodeClass",
        "spec": {
            "role": outputs.node_role,
            "amiSelectorTerms": [{"alias": ami_alias}],
            "subnetSelectorTerms": Vec::from_iter(outputs.subnets.iter().map(|id| json!({"id": id}))),
            "securityGroupSelectorTerms": [{"id": outputs.security_group}],
            "tags": run.tags(),
        },
    })
}
