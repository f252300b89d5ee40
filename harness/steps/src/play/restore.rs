//! Sets up the user's cluster as it was, while the controller is not running to mistake it for
//! one that is half there.

use std::cmp::Reverse;

use anyhow::Context;
use futures::future::try_join_all;
use kube::api::{Patch, PatchParams};
use plumbline_history::{Action, keys};
use plumbline_runner::record_other_namespaces;
use plumbline_world::{Resource, Result, View};
use serde_json::{Value, json};

use super::{
    Player,
    apply::{AT_ONCE, Answer, create, put},
    settle::{Outlook, is_kubernetes_busy},
};
use crate::{
    Mirror,
    manifests::{Kind, Manifest, ObjectId, only},
    mirror::RestoredNode,
};

const CLAIM_STATUS: [&str; 7] = [
    "providerID",
    "nodeName",
    "imageID",
    "capacity",
    "allocatable",
    "conditions",
    "lastPodEventTime",
];

impl Player<'_> {
    pub(super) async fn restore(&mut self, mirror: &Mirror) -> Result {
        let world = self.world;
        world.step(format!(
            "build a cloud for {}",
            Manifest::tally(mirror.objects.objects.values())
        ));
        world.perform(Action::KillController).await?;
        world.simulation()?.furnish(&mirror.inventory).await?;
        record_other_namespaces(world).await?;
        let of_kinds = |test: fn(Kind) -> bool| {
            Vec::from_iter(mirror.objects.objects.values().filter(|it| test(it.id.kind)))
        };

        self.apply(of_kinds(|kind| kind < Kind::NodeClaim)).await?;
        // Until the controller has looked these up again, it could not tell what a node costs.
        for class in of_kinds(|kind| kind == Kind::NodeClass) {
            if !self.refusals.contains_key(&class.id) {
                // An older release may not know every field, and then does without.
                let _ = self.write_status(class, &["subnets", "securityGroups", "amis"]).await;
            }
        }
        self.restore_nodes(mirror).await?;
        // Daemons first, and then the largest pods, so that what fitted on these nodes fits again.
        let mut workloads = of_kinds(|kind| kind > Kind::DaemonSet);
        workloads.sort_by_key(|it| (it.id.kind, Reverse(millicores(it))));
        for manifests in [of_kinds(|kind| kind == Kind::DaemonSet), workloads] {
            if !manifests.is_empty() {
                self.apply(manifests).await?;
                let outlook = |view: &View| {
                    if is_kubernetes_busy(&view.cluster) { Outlook::Busy } else { Outlook::Done }
                };
                self.until_quiet("the pods to be scheduled", outlook).await?;
            }
        }
        self.observations().restored = Some(world.now());
        world.perform(Action::StartController).await
    }

    async fn restore_nodes(&mut self, mirror: &Mirror) -> Result {
        let (world, mut restored) = (self.world, Vec::new());
        let (sold, unsold): (Vec<_>, Vec<_>) = {
            let simulation = world.simulation()?;
            mirror.nodes.iter().partition(|it| simulation.price(&it.instance.offering).is_some())
        };
        let unsold = unsold
            .iter()
            .map(|it| format!("{} ({})", it.claim.id, it.instance.offering.instance_type));
        self.observations()
            .assumptions
            .leave_out("Instance types that the fake cloud lacks. Left out: {}.", unsold);

        for node in &mirror.other_nodes {
            let answer = self.make_node(node.body.clone()).await?;
            self.note(node, answer);
        }
        for batch in sold.chunks(AT_ONCE) {
            world.step(format!("restore the nodes: {} of {}", restored.len(), sold.len()));
            let made = Vec::from_iter(batch.iter().map(|it| self.make_claim_and_node(it)));
            for (node, answer) in batch.iter().zip(try_join_all(made).await?) {
                restored.extend(answer.is_ok().then_some(*node));
                self.given.insert(node.claim.id.clone(), node.claim.clone());
                self.note(&node.claim, answer);
            }
        }
        let is_open = |view: &View, restored: &RestoredNode| {
            let node = view.cluster.nodes.get(&restored.node.id.name);
            node.is_some_and(|it| it.is_ready() && !it.has_taint("node.kubernetes.io/not-ready"))
        };
        world
            .until_true("the restored nodes to be Ready", |view| {
                restored.iter().all(|it| is_open(view, it))
            })
            .await?;
        for batch in restored.chunks(AT_ONCE) {
            try_join_all(Vec::from_iter(
                batch.iter().map(|it| self.write_status(&it.claim, &CLAIM_STATUS)),
            ))
            .await?;
        }
        Ok(())
    }

    async fn make_claim_and_node(&self, restored: &RestoredNode) -> Result<Answer> {
        let pool = restored
            .pool()
            .and_then(|name| self.stored.get(&ObjectId::new(Kind::NodePool, None, name)));
        let claim = match put(self.world, &held_by(self.to_send(&restored.claim), pool)).await? {
            Ok(claim) => claim,
            refused => return Ok(refused),
        };
        self.world.simulation()?.restore_instance(&restored.instance)?;
        let node = self.make_node(held_by(restored.node.body.clone(), Some(&claim))).await?;
        node.map_err(|why| {
            anyhow::anyhow!("{}: cannot restore {}: {why}", restored.node.origin, restored.node.id)
        })?;
        Ok(Ok(claim))
    }

    async fn make_node(&self, body: Value) -> Result<Answer> {
        let made = match create(self.world, &body, false).await? {
            Ok(made) => made,
            refused => return Ok(refused),
        };
        let text = |key| made["metadata"][key].as_str().context("a Node has no identity");
        self.world.simulation()?.adopt_node(text("name")?, text("uid")?)?;
        Ok(Ok(made))
    }

    async fn write_status(&self, object: &Manifest, fields: &[&str]) -> Result {
        let patch = Patch::Merge(json!({"status": only(&object.body["status"], fields)}));
        let objects = Resource::of(&object.body, self.world.scope())?.request();
        let request = objects.patch_subresource(
            "status",
            &object.id.name,
            &PatchParams::default(),
            &patch,
        )?;
        let written = self.world.client().request::<Value>(request).await;
        Ok(written.map(drop).with_context(|| {
            format!("{}: cannot restore the status of {}", object.origin, object.id)
        })?)
    }
}

/// With Karpenter's finalizer, and its owner if that exists.
fn held_by(mut body: Value, owner: Option<&Value>) -> Value {
    let reference = owner.map(|owner| {
        let mut reference = only(owner, &["apiVersion", "kind"]);
        json_patch::merge(&mut reference, &only(&owner["metadata"], &["name", "uid"]));
        reference["blockOwnerDeletion"] = true.into();
        [reference]
    });
    let metadata =
        json!({"finalizers": [keys::TERMINATION_FINALIZER], "ownerReferences": reference});
    json_patch::merge(&mut body, &json!({"metadata": metadata}));
    body
}

fn millicores(workload: &Manifest) -> u64 {
    let containers = workload.pod_spec()["containers"].as_array().into_iter().flatten();
    let requests = containers.map(|it| it["resources"]["requests"]["cpu"].to_string());
    requests
        .filter_map(|it| plumbline_quantity::thousandths(it.trim_matches('"')))
        .fold(0, u64::saturating_add)
}
