//! Gives the controller a scenario's settings, and stops and starts it, by editing its Deployment.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use k8s_openapi::api::{apps::v1::Deployment, coordination::v1::Lease, core::v1::Pod};
use kube::{
    Api, Client, ResourceExt,
    api::{ApiResource, DeleteParams, DynamicObject, ListParams, Patch, PatchParams},
};
use plumbline_world::ControllerSettings;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::time::{sleep, timeout};

use super::{ControllerContainer, ControllerPods, pods::is_live};
use crate::connect::{status_code, with_timeout};

/// Holds [`AsInstalled`] while the Deployment differs from it, so that any process can undo that.
const AS_INSTALLED: &str = "plumbline.test/as-installed";
const LEADER_LEASE: &str = "karpenter-leader-election";
const POLL: Duration = Duration::from_millis(500);

pub struct ControllerDeployment {
    pub client: Client,
    pub pods: ControllerPods,
    /// How long its pods may take to come or go.
    pub timeout: Duration,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
struct AsInstalled {
    replicas: usize,
    /// A scenario's own come after this many.
    variables: usize,
}

struct Found {
    name: String,
    object: Value,
    /// Where the container is in it.
    container: String,
    installed: AsInstalled,
}

impl ControllerDeployment {
    /// As the chart made it.
    pub async fn container(&self) -> Result<ControllerContainer> {
        Ok(self.find().await?.container())
    }

    pub async fn has_pod_annotation(&self, key: &str) -> Result<bool> {
        Ok(self.find().await?.object["spec"]["template"]["metadata"]["annotations"][key]
            .is_string())
    }

    /// Runs every replica with these settings. It returns at once if that is so already.
    pub async fn run_with(&self, settings: &ControllerSettings) -> Result<()> {
        let found = self.find().await?;
        let Found { name, object, container, installed } = &found;
        ensure!(
            installed.replicas >= settings.replicas.into(),
            "the scenario needs {} replicas of the controller, and the chart has made {}",
            settings.replicas,
            installed.replicas,
        );
        let added = settings.variables_after(&found.container().plain_variables());
        let is_as_installed = added.is_empty();
        let mut wanted = object.clone();
        let env = &mut wanted.pointer_mut(container).context("the container is gone")?["env"];
        let kept = env.as_array().into_iter().flatten().take(installed.variables).cloned();
        // The API server leaves an empty value out, and the two are compared below.
        let added = added.into_iter().map(|(name, value)| match value.is_empty() {
            true => json!({"name": name}),
            false => json!({"name": name, "value": value}),
        });
        *env = kept.chain(added).collect();
        wanted["spec"]["replicas"] = installed.replicas.into();
        let is_marked = object["metadata"]["annotations"][AS_INSTALLED].is_string();
        if wanted == *object && is_marked != is_as_installed {
            return Ok(());
        }
        let containers = &wanted["spec"]["template"]["spec"]["containers"];
        let spec = json!({"replicas": installed.replicas, "template": {"spec": {"containers": containers}}});
        self.patch(name, Some(installed).filter(|_| !is_as_installed), spec).await?;
        self.rolled_out().await
    }

    /// Undoes all that a scenario has changed, if there is a Deployment.
    pub async fn restore(&self) -> Result<()> {
        match self.find_if_present().await? {
            Some(_) => self.run_with(&ControllerSettings::DEFAULT).await,
            None => Ok(()),
        }
    }

    /// Leaves this many replicas, of which none has led. A kubelet sends no SIGKILL without a
    /// SIGTERM before it, so the leader gets a second's warning.
    pub async fn kill_leader(&self, survivors: usize) -> Result<()> {
        let Found { name, installed, .. } = self.find().await?;
        let (pods, params) = (self.pods.api(&self.client), PatchParams::default());
        if survivors > 0 {
            let leader = self.until("a leader", || self.leader()).await?;
            let annotations = json!({"controller.kubernetes.io/pod-deletion-cost": "-1"});
            let goes_first = Patch::Merge(json!({"metadata": {"annotations": annotations}}));
            with_timeout(pods.patch_metadata(&leader, &params, &goes_first)).await?;
        }
        self.patch(&name, Some(&installed), json!({"replicas": survivors})).await?;
        self.until("the leader to end", || self.hasten_deletions(survivors)).await
    }

    /// Returns once the pods run, like a process that has started, and before they are Ready.
    pub async fn start_missing(&self) -> Result<()> {
        let Found { name, installed, .. } = self.find().await?;
        self.patch(&name, Some(&installed), json!({"replicas": installed.replicas})).await?;
        let all_run = || async {
            let is_running = |pod: &&Pod| {
                let state = super::status_of(pod).and_then(|status| status.state.as_ref());
                is_live(pod) && state.is_some_and(|state| state.running.is_some())
            };
            let running = self.pods.list(&self.client).await?.iter().filter(is_running).count();
            Ok((running == installed.replicas).then_some(()))
        };
        self.until("its pods to run", all_run).await
    }

    /// Waits until all pods are new and Ready, and the earlier ones are gone.
    pub async fn rolled_out(&self) -> Result<()> {
        let is_done = || async {
            let Found { object, .. } = self.find().await?;
            let (status, wanted) = (&object["status"], &object["spec"]["replicas"]);
            let pods = self.pods.list(&self.client).await?;
            let is_done = status["observedGeneration"] == object["metadata"]["generation"]
                && ["replicas", "updatedReplicas", "readyReplicas"]
                    .iter()
                    .all(|it| status[it] == *wanted)
                && pods.iter().all(|pod| pod.metadata.deletion_timestamp.is_none());
            Ok(is_done.then_some(()))
        };
        self.until("its rollout", is_done).await
    }

    async fn leader(&self) -> Result<Option<String>> {
        let leases = Api::<Lease>::namespaced(self.client.clone(), &self.pods.namespace);
        let lease = with_timeout(leases.get_opt(LEADER_LEASE)).await?;
        let holder = lease.and_then(|lease| lease.spec?.holder_identity).unwrap_or_default();
        let pods = self.pods.list(&self.client).await?;
        // The holder starts with its host's name, which on the host's network is the node's.
        let host = holder.split('_').next();
        let leads = |pod: &&Pod| {
            let node = pod.spec.as_ref().and_then(|it| it.node_name.as_deref());
            is_live(pod) && [pod.metadata.name.as_deref(), node].contains(&host)
        };
        Ok(pods.iter().find(leads).map(ResourceExt::name_any))
    }

    /// Gives a value once no more than the survivors are left.
    async fn hasten_deletions(&self, survivors: usize) -> Result<Option<()>> {
        let (mut pods, api) = (self.pods.list(&self.client).await?, self.pods.api(&self.client));
        pods.retain(|pod| is_live(pod) || pod.metadata.deletion_timestamp.is_some());
        let params = DeleteParams::default().grace_period(1);
        for pod in pods.iter().filter(|pod| pod.metadata.deletion_grace_period_seconds > Some(1)) {
            match with_timeout(api.delete(&pod.name_any(), &params)).await {
                Err(error) if status_code(&error) != Some(404) => return Err(error),
                _ => {}
            }
        }
        Ok((pods.len() <= survivors).then_some(()))
    }

    async fn until<T, Probe>(&self, what: &str, probe: impl Fn() -> Probe) -> Result<T>
    where
        Probe: Future<Output = Result<Option<T>>>,
    {
        let found = async {
            loop {
                if let Some(found) = probe().await? {
                    return Ok(found);
                }
                sleep(POLL).await;
            }
        };
        let limit = self.timeout;
        let found = timeout(limit, found).await;
        found
            .with_context(|| format!("the controller's Deployment: waited {limit:?} for {what}"))?
    }

    async fn patch(&self, name: &str, installed: Option<&AsInstalled>, spec: Value) -> Result<()> {
        let annotations = json!({AS_INSTALLED: installed.map(serde_json::to_string).transpose()?});
        let patch = Patch::Merge(json!({"metadata": {"annotations": annotations}, "spec": spec}));
        let patched = with_timeout(self.api().patch(name, &PatchParams::default(), &patch)).await;
        patched.map(drop).with_context(|| format!("cannot change the Deployment {name}"))
    }

    async fn find(&self) -> Result<Found> {
        self.find_if_present().await?.context("the cluster has no Deployment of the controller")
    }

    async fn find_if_present(&self) -> Result<Option<Found>> {
        let listed = with_timeout(self.api().list(&ListParams::default())).await;
        Ok(listed.context("cannot list Deployments")?.into_iter().find_map(Found::read))
    }

    /// Untyped, so that a container keeps the fields of a later Kubernetes.
    fn api(&self) -> Api<DynamicObject> {
        let resource = ApiResource::erase::<Deployment>(&());
        Api::namespaced_with(self.client.clone(), &self.pods.namespace, &resource)
    }
}

impl Found {
    fn read(deployment: DynamicObject) -> Option<Self> {
        let object = serde_json::to_value(&deployment).ok()?;
        let container = ControllerContainer::pointer_in(&object)?;
        let noted = deployment.annotations().get(AS_INSTALLED);
        let installed =
            noted.and_then(|text| serde_json::from_str(text).ok()).unwrap_or(AsInstalled {
                replicas: object["spec"]["replicas"].as_u64()?.try_into().ok()?,
                variables: object.pointer(&container)?["env"].as_array().map_or(0, Vec::len),
            });
        Some(Self { name: deployment.name_any(), object, container, installed })
    }

    fn container(&self) -> ControllerContainer {
        let mut container =
            ControllerContainer::read(self.object.pointer(&self.container).unwrap_or(&Value::Null));
        container.variables.truncate(self.installed.variables);
        container
    }
}
