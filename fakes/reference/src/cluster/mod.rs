//! The Kubernetes side: what is there, and how it is changed.

mod cache;

use std::{sync::Arc, time::Duration};

use anyhow::{Context, Result};
use jiff::Timestamp;
use k8s_openapi::{
    api::{
        apps::v1::DaemonSet,
        core::v1::{Event, EventSource, Node, Pod},
        policy::v1::PodDisruptionBudget,
    },
    apimachinery::pkg::apis::meta::v1::{ObjectMeta, Time},
};
use kube::{
    Api, Client, Config, Resource, ResourceExt, api::PostParams, config::KubeConfigOptions,
};
use serde_json::json;
use tokio::sync::watch;

use self::cache::Cache;
use crate::model::{Claim, Class, Conditions, Pool, View, nodes};

/// The longest time between two looks at the cluster, which timers depend on.
const TICK: Duration = Duration::from_millis(200);
/// Lets a burst of changes be handled as one.
const DEBOUNCE: Duration = Duration::from_millis(15);

pub struct Cluster {
    pub client: Client,
    pub pools: Arc<Cache<Pool>>,
    pub classes: Arc<Cache<Class>>,
    pub claims: Arc<Cache<Claim>>,
    pub nodes: Arc<Cache<Node>>,
    pods: Arc<Cache<Pod>>,
    daemon_sets: Arc<Cache<DaemonSet>>,
    pod_budgets: Arc<Cache<PodDisruptionBudget>>,
    changed: watch::Sender<()>,
}

impl Cluster {
    pub async fn connect() -> Result<Self> {
        let config = Config::from_kubeconfig(&KubeConfigOptions::default()).await;
        let mut config = config.context("reading KUBECONFIG")?;
        // The client would otherwise sit on an eviction that a disruption budget refuses.
        config.default_retry = false;
        let client = Client::try_from(config)?;
        let changed = watch::Sender::new(());
        let (pools, classes, claims, nodes, pods, daemon_sets, pod_budgets) = tokio::join!(
            Cache::follow(&client, &changed),
            Cache::follow(&client, &changed),
            Cache::follow(&client, &changed),
            Cache::follow(&client, &changed),
            Cache::follow(&client, &changed),
            Cache::follow(&client, &changed),
            Cache::follow(&client, &changed),
        );
        Ok(Self { client, pools, classes, claims, nodes, pods, daemon_sets, pod_budgets, changed })
    }

    pub fn view(&self) -> View {
        let mut view = View {
            pools: self.pools.all(),
            classes: self.classes.all(),
            claims: self.claims.all(),
            daemon_sets: self.daemon_sets.all(),
            pod_budgets: self.pod_budgets.all(),
            ..View::default()
        };
        for node in self.nodes.all() {
            if let Some(id) = nodes::provider_id(&node) {
                view.nodes_by_provider_id.insert(id.to_owned(), node);
            }
        }
        for pod in self.pods.all() {
            let node = pod.spec.as_ref().and_then(|spec| spec.node_name.clone());
            view.pods_by_node.entry(node).or_default().push(pod);
        }
        view
    }

    pub fn ticker(&self) -> Ticker {
        Ticker(self.changed.subscribe())
    }

    /// Writes the claim's conditions if `edit` changes them.
    pub async fn edit_conditions(
        &self,
        claim: &Arc<Claim>,
        edit: impl FnOnce(&mut Conditions),
    ) -> Result<Arc<Claim>> {
        let mut conditions = claim.status.conditions.clone();
        edit(&mut conditions);
        if conditions == claim.status.conditions {
            return Ok(claim.clone());
        }
        self.claims.patch_status(claim, json!({"conditions": conditions})).await
    }

    /// Publishes an event in the background. Like Karpenter's, it may be lost.
    pub fn publish_event(&self, claim: &Claim, reason: &str, message: &str) {
        let now = Some(Time(Timestamp::now()));
        let event = Event {
            metadata: ObjectMeta {
                generate_name: Some(format!("{}-", claim.name_any())),
                ..ObjectMeta::default()
            },
            involved_object: claim.object_ref(&()),
            type_: Some("Normal".into()),
            reason: Some(reason.into()),
            message: Some(message.into()),
            source: Some(EventSource { component: Some("karpenter".into()), host: None }),
            count: Some(1),
            first_timestamp: now.clone(),
            last_timestamp: now,
            ..Event::default()
        };
        let events = Api::namespaced(self.client.clone(), "default");
        tokio::spawn(async move { events.create(&PostParams::default(), &event).await });
    }
}

/// Tells a loop when to look again.
pub struct Ticker(watch::Receiver<()>);

impl Ticker {
    pub async fn next(&mut self) {
        let _ = tokio::time::timeout(TICK, self.0.changed()).await;
        tokio::time::sleep(DEBOUNCE).await;
        self.0.mark_unchanged();
    }
}
