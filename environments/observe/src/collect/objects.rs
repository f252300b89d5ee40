//! Lists the objects, and keeps those that matter.

use std::{collections::HashSet, time::Duration};

use anyhow::Result;
use jiff::Timestamp;
use plumbline_evidence::{kube_event, snapshot};
use plumbline_history::{Conditions, Event, Kind, Pod, PodBudget, Source, keys};
use serde_json::Value;

use super::fields::{self, Secrets};
use crate::{
    Cluster,
    anonymize::Anonymizer,
    cluster::{Controller, is_refusal, missing},
};

pub struct Objects<'a> {
    /// The manifests of each kind that could be listed, by its plural.
    pub files: Vec<(String, Vec<Value>)>,
    pub unread: Vec<String>,
    pub secrets: Secrets,
    cluster: &'a Cluster,
    since: Duration,
    names: Option<&'a mut Anonymizer>,
    /// The Nodes that are on their way in or out.
    unsettled: HashSet<String>,
}

impl<'a> Objects<'a> {
    pub fn new(cluster: &'a Cluster, since: Duration, names: Option<&'a mut Anonymizer>) -> Self {
        let (files, unread, secrets, unsettled) = Default::default();
        Self { files, unread, secrets, cluster, since, names, unsettled }
    }

    /// Claims come last, since their ages are counted to the time of capture.
    pub async fn read_nodes(&mut self) {
        let mut unsettled = HashSet::new();
        for source in [Source::NodeClasses, Source::Pools, Source::Nodes, Source::Claims] {
            self.list(source, |event, _| {
                unsettled.extend(unsettled_node(event));
                true
            })
            .await;
        }
        self.unsettled = unsettled;
    }

    pub async fn read_the_rest(&mut self, now: Timestamp) -> Result<()> {
        let unsettled = std::mem::take(&mut self.unsettled);
        let is_unsettled = |event: &Event, _: &Value| matches!(event, Event::VolumeAttachment(it) if unsettled.contains(&it.object().node));
        self.list(Source::VolumeAttachments, is_unsettled).await;
        let pods = self.read_pods_and_budgets(&unsettled).await?;
        let oldest = now.saturating_sub(self.since)?;
        self.list(Source::KubeEvents, |event, manifest| {
            let Event::KubeEvent(event) = event else { return false };
            let is_karpenters = manifest["source"]["component"] == "karpenter";
            let is_ours = match event.kind {
                Some(Kind::Claim | Kind::Node | Kind::Pool | Kind::NodeClass) => true,
                // A kubelet's events quote images, and the output of probes.
                Some(Kind::Pod) if event.reason.contains("Schedul") => {
                    pods.contains(&event.object) || is_karpenters
                }
                _ => is_karpenters,
            };
            is_ours && last_seen(manifest).is_none_or(|at| at >= oldest)
        })
        .await;
        Ok(())
    }

    /// Gives the names of the pods that were kept.
    async fn read_pods_and_budgets(
        &mut self,
        unsettled: &HashSet<String>,
    ) -> Result<HashSet<String>> {
        let (mut budgets, place) = (Vec::new(), self.files.len());
        self.list(Source::PodBudgets, |event, _| {
            let Event::PodBudget(change) = event else { return false };
            budgets.push((change.object().clone(), change.object().disruptions_allowed == 0));
            true
        })
        .await;
        let is_listed = self.files.len() > place;

        let (controllers, mut kept) = (self.controller_pods()?, HashSet::new());
        let own = controllers.iter().filter_map(|it| it["metadata"]["uid"].as_str());
        let own: HashSet<_> = own.collect();
        self.list(Source::Pods, |event, _| {
            let Event::Pod(change) = event else { return false };
            let pod = change.object();
            let selects = |budget: &PodBudget| budget.selects(pod) != Some(false);
            let is_held = budgets.iter().any(|(it, _)| it.disruptions_allowed == 0 && selects(it));
            let is_own = own.contains(pod.meta.uid.as_str());
            let matters =
                is_own || !pod.is_terminal() && (is_held || is_in_question(pod, unsettled));
            if matters {
                kept.insert(pod.meta.name.clone());
                budgets.iter_mut().for_each(|(budget, matters)| *matters |= selects(budget));
            }
            matters && !is_own
        })
        .await;
        if is_listed {
            let mut matters = budgets.iter().map(|(_, matters)| *matters);
            self.files[place].1.retain(|_| matters.next() == Some(true));
        }
        if !controllers.is_empty() {
            self.files.push(("controller-pods".into(), controllers));
        }
        Ok(kept)
    }

    /// These can be known to a user who may not list the pods of every namespace.
    fn controller_pods(&mut self) -> Result<Vec<Value>> {
        let Controller::Pods(_, pods) = &self.cluster.controller else { return Ok(Vec::new()) };
        let reduce = |pod: &k8s_openapi::api::core::v1::Pod| {
            let manifest = serde_json::to_value(pod)?;
            if let Some(names) = &mut self.names {
                names.learn_object(&fields::of_controller(&manifest));
                names.learn_settings(&manifest);
            }
            Ok(fields::of_controller(&manifest))
        };
        pods.iter().map(reduce).collect()
    }

    async fn list(&mut self, source: Source, mut matters: impl FnMut(&Event, &Value) -> bool) {
        for kind in self.cluster.kinds.iter().filter(|kind| kind.objects.source == source) {
            let (mut objects, mut kept) = (kind.objects.clone(), Vec::new());
            // Unlike a watch, a collection also has what the scheduler and the kubelets say.
            objects.selectors.field_selector = None;
            let take = |mut manifest: Value| {
                manifest["apiVersion"] = kind.api_version.as_str().into();
                manifest["kind"] = kind.name.as_str().into();
                let event = match objects.kind {
                    Some(kind) => snapshot(kind, &manifest, false).ok(),
                    None => kube_event(&manifest).ok().map(|it| Event::KubeEvent(it.into())),
                };
                let is_kept = event.is_some_and(|event| matters(&event, &manifest));
                if !is_kept && objects.kind.is_none() {
                    return;
                }
                self.secrets.learn(&manifest);
                let reduced = fields::of(objects.kind, &manifest);
                // The log also names those that are left out.
                self.names.iter_mut().for_each(|names| names.learn_object(&reduced));
                kept.extend(is_kept.then_some(reduced));
            };
            match objects.list(&self.cluster.client, take).await {
                Ok(_) => self.files.push((kind.plural.clone(), kept)),
                Err(error) if is_refusal(&error) => {
                    self.unread.push(missing("list", &kind.resource()))
                }
                Err(error) => {
                    self.unread.push(format!("{} could not be listed: {error}", kind.resource()));
                }
            }
        }
    }
}

fn unsettled_node(event: &Event) -> Option<String> {
    match event {
        Event::Claim(change) => {
            let claim = change.object();
            let is_settled = claim.conditions.is_true(Conditions::INITIALIZED)
                && !claim.conditions.is_true(Conditions::DRIFTED)
                && claim.meta.deleting.is_none();
            claim.node.clone().filter(|_| !is_settled)
        }
        Event::Node(change) => {
            let node = change.object();
            let is_settled = node.is_ready()
                && !node.has_taint(keys::DISRUPTED_TAINT)
                && node.meta.deleting.is_none();
            (node.meta.pool().is_some() && !is_settled).then(|| node.meta.name.clone())
        }
        _ => None,
    }
}

/// Whether it waits for a node, or may hold one up.
fn is_in_question(pod: &Pod, unsettled: &HashSet<String>) -> bool {
    pod.node.as_ref().is_none_or(|node| unsettled.contains(node))
        || pod.meta.deleting.is_some()
        || pod.meta.annotation(keys::DO_NOT_DISRUPT).is_some()
}

fn last_seen(event: &Value) -> Option<Timestamp> {
    let times =
        [&event["series"]["lastObservedTime"], &event["lastTimestamp"], &event["eventTime"]];
    times.into_iter().find_map(|time| time.as_str()?.parse().ok())
}
