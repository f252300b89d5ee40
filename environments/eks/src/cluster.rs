//! A run's cluster once its stack is complete.

use std::{sync::Arc, time::Duration};

use anyhow::{Context, Result};
use plumbline_eks_settings::{OlderRelease, Options, node_pool};
use plumbline_shared_cluster::{
    ControllerDeployment, ControllerPods, Deployed, Helm, Installation, SharedCluster,
    kubernetes_version,
};
use plumbline_world::ControllerSettings;
use serde_json::{Value, json};
use tokio::time::timeout;

use crate::{access::Access, account::Account, run::Run, stack::Outputs};

/// How long the controller's pods may take to come or go.
const HELM_TIMEOUT: Duration = Duration::from_secs(10 * 60);
/// How long a teardown waits for the controller to clean up, before it does so itself.
const GRACE: Duration = Duration::from_secs(5 * 60);
/// On the pods of the release that an upgrade starts from, so that no later scenario tests that one.
const OLDER_MARK: &str = "plumbline.test/older-release";

pub(crate) struct Cluster {
    pub account: Arc<Account>,
    pub run: Run,
    pub outputs: Outputs,
    pub shared: SharedCluster,
    pub deployment: ControllerDeployment,
    options: Arc<Options>,
    helm: Helm,
    _access: Access,
}

impl Cluster {
    pub async fn connect(account: Arc<Account>, run: &Run, options: Arc<Options>) -> Result<Self> {
        let outputs = Outputs::of(&account, &run.id).await?.with_context(|| {
            format!("the stack {} is gone or incomplete; `plumbline down` removes the rest", run.id)
        })?;
        let access = Access::open(&account, &run.id).await?;
        let shared = SharedCluster {
            client: access.client.clone(),
            node_class: node_class(run, &outputs, &options.settings.ami_alias),
            node_pool: Some(node_pool()),
            cpu_limit: Some(options.settings.cpu_limit),
            controller: Some(ControllerPods::default()),
            deletion: options.deadlines.wait,
        };
        let helm = Helm::new(access.kubeconfig.clone());
        let (client, pods) = (access.client.clone(), ControllerPods::default());
        let deployment = ControllerDeployment { client, pods, timeout: HELM_TIMEOUT };
        Ok(Self {
            account,
            run: run.clone(),
            outputs,
            shared,
            deployment,
            options,
            helm,
            _access: access,
        })
    }

    /// Installs the release under test, or upgrades to it.
    pub async fn install(&self) -> Result<Deployed> {
        self.deploy(installation(&self.options, self.run.id.as_str(), &self.outputs.queue_name))
            .await
    }

    async fn deploy(&self, installation: Installation<'_>) -> Result<Deployed> {
        // Helm would keep what it finds added to the Deployment.
        self.deployment.restore().await?;
        self.helm.install(&installation).await?;
        self.deployment.rolled_out().await?;
        let deployed =
            self.deployed().await?.context("Helm has finished, and no controller runs")?;
        installation.check_image(&deployed.image)?;
        Ok(deployed)
    }

    /// Runs the controller as a scenario wants it, whatever an earlier one has left.
    pub async fn run_controller(&self, settings: &ControllerSettings) -> Result<()> {
        if settings.starts_older {
            let older = self.options.settings.upgrade_from.as_ref();
            let older = older.context("this scenario needs --upgrade-from")?;
            let tested =
                installation(&self.options, self.run.id.as_str(), &self.outputs.queue_name);
            self.deploy(older_installation(older, tested)).await?;
        } else if self.runs_older_release().await? {
            self.install().await.context("an upgrade scenario has left the older release")?;
        }
        self.deployment.run_with(settings).await
    }

    pub async fn runs_older_release(&self) -> Result<bool> {
        self.deployment.has_pod_annotation(OLDER_MARK).await
    }

    pub async fn deployed(&self) -> Result<Option<Deployed>> {
        Deployed::find(&ControllerPods::default(), &self.shared.client).await
    }

    /// Lets the controller remove its nodes, and then stops it, so that it replaces none.
    pub async fn empty(&self) -> Result<()> {
        kubernetes_version(&self.shared.client).await?;
        let cleared = timeout(GRACE, async {
            // A killed run may have left it stopped.
            self.deployment.restore().await?;
            self.shared.clear_all().await
        });
        let cleared = cleared.await;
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

pub(crate) fn older_installation<'a>(
    older: &'a OlderRelease,
    mut tested: Installation<'a>,
) -> Installation<'a> {
    tested.values["podAnnotations"] = json!({OLDER_MARK: "true"});
    Installation { settings: &older.helm, version: Some(older.version), ..tested }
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
