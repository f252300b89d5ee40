//! Finds and deletes what scenarios made, and nothing else.

use std::time::Duration;

use anyhow::{Context, Result, bail};
use futures::future::try_join_all;
use jiff::Timestamp;
use kube::{
    Api, Client, ResourceExt,
    api::{
        ApiResource, DeleteParams, DynamicObject, GroupVersionKind, ListParams, Patch, PatchParams,
        Preconditions,
    },
};
use plumbline_history::keys;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use crate::connect::{status_code, with_timeout};

/// What the name of every scope starts with.
pub const SCOPE_PREFIX: &str = "plumbline-";
const OWN_FINALIZER_PREFIX: &str = "plumbline.test/";
const POLL: Duration = Duration::from_secs(1);
/// A real instance takes a minute to end, and each round lists every kind.
const SLOWEST_POLL: Duration = Duration::from_secs(4);
const OVERDUE_LIMIT: Duration = Duration::from_secs(30);

/// The autoscaler needs a claim's Node and class to end the claim, so those are deleted later.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    First,
    AfterClaims,
    /// Only some scenarios make these, so the user need not be allowed to list them.
    Optional,
}

const KINDS: [(&str, &str, Phase); 10] = [
    ("v1", "Namespace", Phase::First),
    ("karpenter.sh/v1", "NodePool", Phase::First),
    ("karpenter.sh/v1", "NodeClaim", Phase::First),
    ("v1", "Node", Phase::AfterClaims),
    ("karpenter.sh/v1alpha1", "NodeOverlay", Phase::Optional),
    ("scheduling.k8s.io/v1", "PriorityClass", Phase::Optional),
    ("storage.k8s.io/v1", "CSINode", Phase::Optional),
    ("storage.k8s.io/v1", "VolumeAttachment", Phase::Optional),
    ("storage.k8s.io/v1", "StorageClass", Phase::Optional),
    ("v1", "PersistentVolume", Phase::Optional),
];

/// Whose finalizers may be removed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Finalizers {
    /// The autoscaler's are left to it, since they stand for instances that cost money.
    Ours,
    All,
}

pub struct Leftovers<'a> {
    pub client: &'a Client,
    pub node_class: &'a Value,
    /// Absent for every scope.
    pub scope: Option<&'a str>,
    pub finalizers: Finalizers,
}

struct Leftover {
    resource: ApiResource,
    phase: Phase,
    object: DynamicObject,
}

impl Leftovers<'_> {
    /// Deletes them and waits until they are gone. What outlasts `limit` is listed in the error.
    pub async fn clear(&self, limit: Duration) -> Result<()> {
        let started = Instant::now();
        let mut failures = 0;
        loop {
            match self.delete_once().await {
                Ok(found) if found.is_empty() => return Ok(()),
                Ok(found) if started.elapsed() > self.time_limit(&found, limit) => {
                    let names: Vec<_> = found.iter().map(Leftover::describe).collect();
                    bail!(
                        "these are left {limit:?} after their deletion; `plumbline down` tries \
                         again: {}",
                        names.join(", ")
                    );
                }
                Ok(_) => failures = 0,
                Err(error) if failures == 3 => return Err(error),
                Err(_) => failures += 1,
            }
            sleep((started.elapsed() / 5).clamp(POLL, SLOWEST_POLL)).await;
        }
    }

    /// Or else one stuck claim would cost every later scenario the whole limit again.
    fn time_limit(&self, found: &[Leftover], limit: Duration) -> Duration {
        let is_overdue = |it: &Leftover| {
            let deleted = it.object.metadata.deletion_timestamp.as_ref();
            deleted.is_some_and(|time| time.0 + limit < Timestamp::now())
        };
        match self.finalizers == Finalizers::Ours && found.iter().any(is_overdue) {
            true => limit.min(OVERDUE_LIMIT),
            false => limit,
        }
    }

    async fn delete_once(&self) -> Result<Vec<Leftover>> {
        let found = self.list().await?;
        let claims_remain = found.iter().any(|it| it.resource.kind == "NodeClaim");
        for leftover in &found {
            let due = leftover.phase != Phase::AfterClaims || !claims_remain;
            let outcome = match leftover.object.metadata.deletion_timestamp {
                Some(_) if leftover.resource.kind == "Namespace" => {
                    self.delete_pods(leftover).await
                }
                Some(_) => {
                    self.remove_finalizers(&self.api(&leftover.resource), &leftover.object).await
                }
                None if due => self.delete(leftover).await,
                None => Ok(()),
            };
            // An object that has changed or gone since the listing is seen anew in the next round.
            if outcome.as_ref().is_err_and(|it| !matches!(status_code(it), Some(404 | 409))) {
                outcome.with_context(|| format!("cannot delete {}", leftover.describe()))?;
            }
        }
        Ok(found)
    }

    async fn list(&self) -> Result<Vec<Leftover>> {
        let text = |key| self.node_class[key].as_str().unwrap_or_default();
        let class = (text("apiVersion"), text("kind"), Phase::AfterClaims);
        let kinds = KINDS.into_iter().chain([class]).filter(|(_, kind, _)| !kind.is_empty());
        let lists =
            kinds.map(|(version, kind, phase)| self.list_kind(resource(version, kind), phase));
        Ok(try_join_all(lists).await?.into_iter().flatten().collect())
    }

    async fn list_kind(&self, resource: ApiResource, phase: Phase) -> Result<Vec<Leftover>> {
        let selector = match self.scope {
            Some(scope) => format!("{}={scope}", keys::SCOPE),
            None => keys::SCOPE.into(),
        };
        let params = ListParams::default().labels(&selector);
        let objects = match with_timeout(self.api(&resource).list(&params)).await {
            Ok(list) => list.items,
            Err(error) => match status_code(&error) {
                Some(404) => Vec::new(),
                Some(403) if phase == Phase::Optional => Vec::new(),
                _ => return Err(error.context(format!("cannot list {}", resource.plural))),
            },
        };
        let leftover = |object| Leftover { resource: resource.clone(), phase, object };
        Ok(objects.into_iter().map(leftover).filter(Leftover::is_ours).collect())
    }

    async fn delete(&self, Leftover { resource, object, .. }: &Leftover) -> Result<()> {
        let same_object = Preconditions { uid: object.uid(), resource_version: None };
        let params = DeleteParams::background().preconditions(same_object);
        with_timeout(self.api(resource).delete(&object.name_any(), &params)).await.map(drop)
    }

    /// Scenarios make pods that are slow to exit on purpose, and fake kubelets may be gone by now.
    async fn delete_pods(&self, namespace: &Leftover) -> Result<()> {
        let name = namespace.object.name_any();
        let pods = Api::namespaced_with(self.client.clone(), &name, &resource("v1", "Pod"));
        let grace =
            DeleteParams::default().grace_period((self.finalizers == Finalizers::Ours).into());
        let deleted = with_timeout(pods.delete_collection(&grace, &ListParams::default())).await?;
        for pod in deleted.left().into_iter().flatten() {
            self.remove_finalizers(&pods, &pod).await?;
        }
        Ok(())
    }

    async fn remove_finalizers(
        &self,
        api: &Api<DynamicObject>,
        object: &DynamicObject,
    ) -> Result<()> {
        let stays = |it: &&String| {
            self.finalizers == Finalizers::Ours && !it.starts_with(OWN_FINALIZER_PREFIX)
        };
        let kept: Vec<_> = object.finalizers().iter().filter(stays).collect();
        if kept.len() == object.finalizers().len() {
            return Ok(());
        }
        let patch = Patch::Merge(json!({
            "metadata": {"finalizers": kept, "resourceVersion": object.resource_version()},
        }));
        with_timeout(api.patch(&object.name_any(), &PatchParams::default(), &patch)).await.map(drop)
    }

    fn api(&self, resource: &ApiResource) -> Api<DynamicObject> {
        Api::all_with(self.client.clone(), resource)
    }
}

impl Leftover {
    /// The label alone is not enough: it travels when somebody copies one of our manifests.
    fn is_ours(&self) -> bool {
        let named_by_others =
            ["Node", "CSINode", "VolumeAttachment"].contains(&self.resource.kind.as_str());
        self.object.labels().get(keys::SCOPE).is_some_and(|scope| {
            scope.starts_with(SCOPE_PREFIX)
                && (named_by_others || self.object.name_any().starts_with(scope))
        })
    }

    fn describe(&self) -> String {
        let name = format!("{} {}", self.resource.kind, self.object.name_any());
        match self.object.finalizers() {
            [] => name,
            finalizers => format!("{name} (held by {})", finalizers.join(" and ")),
        }
    }
}

fn resource(api_version: &str, kind: &str) -> ApiResource {
    let (group, version) = api_version.rsplit_once('/').unwrap_or(("", api_version));
    ApiResource::from_gvk(&GroupVersionKind::gvk(group, version, kind))
}
