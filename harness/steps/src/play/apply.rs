//! Sends objects to the API server, and notes which it refuses.

use std::collections::BTreeSet;

use anyhow::{Context, anyhow};
use futures::future::try_join_all;
use kube::api::{Patch, PatchParams, PostParams};
use plumbline_evidence::scrub;
use plumbline_world::{Resource, Result, World};
use serde_json::{Value, json};

use super::Player;
use crate::{
    format::{Name, Role},
    manifests::{Kind, Manifest, Manifests, ObjectId},
};

pub(super) const AT_ONCE: usize = 16;

#[derive(Clone, Debug, PartialEq)]
pub struct Refusal {
    pub id: ObjectId,
    pub origin: String,
    pub reason: String,
}

/// The stored object, or why it was refused.
pub(super) type Answer = std::result::Result<Value, String>;

impl Player<'_> {
    pub(super) async fn apply_step(
        &mut self,
        manifests: &Manifests,
        may_be_refused: bool,
    ) -> Result {
        self.world.step(format!("apply {}", Manifest::tally(manifests.objects.values())));
        self.apply(manifests.objects.values().collect()).await?;
        match manifests.objects.keys().find_map(|id| self.refusals.get(id)) {
            Some(refusal) if !may_be_refused => Err(refusal.error().into()),
            _ => Ok(()),
        }
    }

    /// In the given order of kinds.
    pub(super) async fn apply(&mut self, manifests: Vec<&Manifest>) -> Result {
        let manifests = Vec::from_iter(manifests.into_iter().map(|it| self.with_replicas(it)));
        self.given.extend(manifests.iter().map(|it| (it.id.clone(), it.clone())));
        self.prepare_for(&manifests).await?;
        let batches = manifests.chunk_by(|one, next| one.id.kind == next.id.kind);
        for batch in Vec::from_iter(batches.flat_map(|same| same.chunks(AT_ONCE))) {
            let puts = Vec::from_iter(batch.iter().map(|it| self.put(it)));
            for (manifest, answer) in batch.iter().zip(try_join_all(puts).await?) {
                self.note(manifest, answer);
            }
        }
        Ok(())
    }

    /// The patched object is applied whole, so that it stays the scenario's own.
    pub(super) async fn patch(&mut self, name: &Name, patch: &Value) -> Result {
        let old = &self.given[self.find(name, Role::Any)?];
        let (mut body, mut patched) = (old.body.clone(), Manifests::default());
        json_patch::merge(&mut body, patch);
        json_patch::merge(&mut body, &json!({"metadata": {"namespace": old.id.namespace}}));
        patched.add(body, format!("the patch of {name}"))?;
        if !patched.objects.contains_key(&old.id) {
            return Err(anyhow!("a patch cannot change the kind or the name of {name}").into());
        }
        self.apply(patched.objects.values().collect()).await?;
        let refusal = patched.objects.keys().find_map(|id| self.refusals.get(id));
        refusal.map_or(Ok(()), |refusal| Err(refusal.error().into()))
    }

    /// After new CRDs: what they would refuse of the stored objects, and take of the refused ones.
    pub(super) async fn validate_again(&mut self) -> Result {
        let own = self.given.values().filter(|it| it.id.kind.is_karpenters()).cloned();
        let (refused, stored): (Vec<_>, Vec<_>) =
            own.partition(|it| self.refusals.contains_key(&it.id));
        for batch in stored.chunks(AT_ONCE) {
            let checks = Vec::from_iter(batch.iter().map(|it| self.validate(it)));
            for (manifest, reason) in batch.iter().zip(try_join_all(checks).await?) {
                reason.into_iter().for_each(|reason| self.note(manifest, Err(reason)));
            }
        }
        self.apply(refused.iter().filter(|it| it.id.kind != Kind::NodeClaim).collect()).await
    }

    pub(super) fn note(&mut self, manifest: &Manifest, answer: Answer) {
        let (id, origin) = (manifest.id.clone(), manifest.origin.clone());
        match answer {
            Ok(stored) => {
                self.refusals.remove(&id);
                self.stored.extend(id.kind.is_karpenters().then_some((id, stored)));
            }
            Err(reason) => {
                self.world.step(format!("the API server refuses {id}: {reason}"));
                self.refusals.insert(id.clone(), Refusal { id, origin, reason });
            }
        }
    }

    /// A workload that names no replicas keeps those it has, as under an autoscaler.
    fn with_replicas(&self, manifest: &Manifest) -> Manifest {
        let mut manifest = manifest.clone();
        if let Some(old) = self.given.get(&manifest.id)
            && manifest.id.kind.makes_pods()
            && manifest.body["spec"]["replicas"].is_null()
        {
            manifest.merge(&json!({"spec": {"replicas": old.body["spec"]["replicas"]}}));
        }
        manifest
    }

    async fn prepare_for(&self, manifests: &[Manifest]) -> Result {
        if self.script.mirror.is_none() {
            if manifests.iter().any(|it| self.uses_default_class(it)) {
                self.world.default_class().await?;
            }
            return Ok(());
        }
        for name in BTreeSet::from_iter(manifests.iter().filter_map(|it| it.id.namespace.as_ref()))
        {
            // If it is refused, so are its objects.
            let _ = put(
                self.world,
                &json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}),
            )
            .await?;
        }
        Ok(())
    }

    async fn put(&self, manifest: &Manifest) -> Result<Answer> {
        let answer = put(self.world, &self.to_send(manifest)).await?;
        // An update is not refused for a field that it leaves as it was.
        if answer.is_ok()
            && self.refusals.contains_key(&manifest.id)
            && manifest.id.kind.is_karpenters()
        {
            return Ok(self.validate(manifest).await?.map_or(answer, Err));
        }
        Ok(answer)
    }

    /// Why it would be refused as a new object.
    async fn validate(&self, manifest: &Manifest) -> Result<Option<String>> {
        Ok(create(self.world, &self.to_send(manifest), true).await?.err())
    }
}

/// A dry run takes no offence at a name that is in use.
pub(super) async fn create(world: &World, body: &Value, dry_run: bool) -> Result<Answer> {
    let params = PostParams { dry_run, ..PostParams::default() };
    let request =
        Resource::of(body, world.scope())?.request().create(&params, serde_json::to_vec(body)?)?;
    match world.client().request(request).await {
        Err(kube::Error::Api(status)) if dry_run && status.is_already_exists() => {
            Ok(Ok(Value::Null))
        }
        outcome => Ok(answer(outcome, body)?),
    }
}

/// Creates or replaces it. As with kubectl, a field that the API server does not know is refused.
pub(super) async fn put(world: &World, body: &Value) -> Result<Answer> {
    let name = body["metadata"]["name"].as_str().context("a manifest has no name")?;
    let params = PatchParams::apply("plumbline").force().validation_strict();
    let request =
        Resource::of(body, world.scope())?.request().patch(name, &params, &Patch::Apply(body))?;
    Ok(answer(world.client().request(request).await, body)?)
}

fn answer(outcome: kube::Result<Value>, sent: &Value) -> anyhow::Result<Answer> {
    let text = |pointer| sent.pointer(pointer).and_then(Value::as_str).unwrap_or_default();
    match outcome {
        Ok(stored) => Ok(Ok(stored)),
        Err(kube::Error::Api(status))
            if status.code == 404 && !status.message.contains("namespaces") =>
        {
            Ok(Err(format!("no {} is served as {}", text("/kind"), text("/apiVersion"))))
        }
        // A body that does not fit the schema gets a 500.
        Err(kube::Error::Api(status))
            if matches!(status.code, 400 | 403 | 404 | 422)
                || status.message.contains("typed patch object") =>
        {
            Ok(Err(scrub(&status.message)))
        }
        Err(error) => {
            Err(error).with_context(|| format!("cannot apply {}", text("/metadata/name")))
        }
    }
}

impl Refusal {
    pub(super) fn error(&self) -> anyhow::Error {
        anyhow!("{}: the API server refuses {}: {}", self.origin, self.id, self.reason)
    }
}
