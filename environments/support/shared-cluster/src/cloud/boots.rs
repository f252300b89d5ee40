//! Real boot failures. While one is due, the scenario's node classes carry user data that keeps the
//! kubelet from starting, and a tag that shows which instances got it.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use anyhow::{Context, Result, ensure};
use kube::{
    Api, ResourceExt,
    api::{ApiResource, DynamicObject, GroupVersionKind, ListParams, Patch, PatchParams},
};
use plumbline_history::{
    Boot, Event, Fault, FaultEvent, FaultId, Injection, Instance, Recorder, keys,
};
use serde_json::{Value, json};
use tokio::sync::Notify;

const FAULT_TAG: &str = "plumbline.test/boot-fault";

/// A unit file under /etc cannot be masked, so the kubelet gets a condition that never holds.
const SHELL: &str = r"#!/bin/bash
mkdir -p /etc/systemd/system/kubelet.service.d
printf '[Unit]\nConditionPathExists=/plumbline-never-joins\n' \
  > /etc/systemd/system/kubelet.service.d/99-plumbline.conf
systemctl daemon-reload
";
/// Bottlerocket runs no scripts. Its kubelet starts, but without an API server.
const BOTTLEROCKET: &str = "[settings.kubernetes]\nstandalone-mode = true\n";

pub struct FailedBoots {
    classes: Api<DynamicObject>,
    selector: ListParams,
    recorder: Recorder,
    /// The counts of each run down as instances launch.
    faults: Mutex<BTreeMap<FaultId, Injection>>,
    /// Each patched class's own user data, by the class's name.
    originals: tokio::sync::Mutex<BTreeMap<String, Value>>,
    changed: Arc<Notify>,
}

impl FailedBoots {
    pub fn new(client: kube::Client, scope: &str, recorder: Recorder) -> Self {
        let changed = Arc::new(Notify::new());
        let listener = changed.clone();
        recorder.listen(move |record| {
            if matches!(record.event, Event::NodeClass(_)) {
                listener.notify_one();
            }
        });
        let kind = GroupVersionKind::gvk("karpenter.k8s.aws", "v1", "EC2NodeClass");
        Self {
            classes: Api::all_with(
                client,
                &ApiResource::from_gvk_with_plural(&kind, "ec2nodeclasses"),
            ),
            selector: ListParams::default().labels(&format!("{}={scope}", keys::SCOPE)),
            recorder,
            faults: Mutex::default(),
            originals: Default::default(),
            changed,
        }
    }

    pub async fn inject(&self, id: FaultId, injection: Injection) -> Result<()> {
        let fault = &injection.fault;
        ensure!(*fault == Fault::Boot(Boot::NeverJoins), "EKS cannot inject {fault:?}");
        self.faults().insert(id, injection);
        self.patch_classes().await
    }

    pub async fn heal(&self, id: FaultId) -> Result<()> {
        self.faults().remove(&id);
        self.patch_classes().await
    }

    /// Instances that launch together can all get the user data, so more than `times` may fail.
    pub fn launched(&self, instance: &Instance) {
        let fault_id = instance.tags.get(FAULT_TAG).and_then(|id| id.parse().ok()).map(FaultId);
        if let Some(id) = fault_id {
            let target = instance.id.to_string();
            self.recorder.record(Event::Fault(FaultEvent::Struck { id, target }));
        }
        for (id, Injection { skip, times, .. }) in self.faults().iter_mut() {
            *skip = skip.saturating_sub(1);
            if fault_id == Some(*id) {
                *times = times.map(|left| left.saturating_sub(1));
            }
        }
        self.changed.notify_one();
    }

    /// Catches a class that is created after the injection, and a fault whose count has run out.
    pub async fn follow(self: Arc<Self>) -> anyhow::Error {
        loop {
            self.changed.notified().await;
            if let Err(error) = self.patch_classes().await {
                return error;
            }
        }
    }

    async fn patch_classes(&self) -> Result<()> {
        let mut originals = self.originals.lock().await;
        let due = self.due().map(|id| id.0.to_string());
        if due.is_none() && originals.is_empty() {
            return Ok(());
        }
        for class in self.classes.list(&self.selector).await.context("cannot list node classes")? {
            let (name, spec) = (class.name_any(), &class.data["spec"]);
            if spec["tags"][FAULT_TAG].as_str() == due.as_deref() {
                continue;
            }
            let user_data = if due.is_some() {
                originals.entry(name.clone()).or_insert_with(|| spec["userData"].clone());
                never_joining(spec).into()
            } else {
                originals.remove(&name).unwrap_or_default()
            };
            let patch = json!({"spec": {"userData": user_data, "tags": {FAULT_TAG: due}}});
            match self.classes.patch(&name, &PatchParams::default(), &Patch::Merge(patch)).await {
                Err(kube::Error::Api(status)) if status.code == 404 => {}
                other => {
                    drop(other.with_context(|| format!("cannot change the user data of {name}"))?)
                }
            }
        }
        Ok(())
    }

    fn due(&self) -> Option<FaultId> {
        let faults = self.faults();
        faults.iter().find(|(_, it)| it.skip == 0 && it.times != Some(0)).map(|(id, _)| *id)
    }

    fn faults(&self) -> MutexGuard<'_, BTreeMap<FaultId, Injection>> {
        self.faults.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn never_joining(spec: &Value) -> &'static str {
    let alias = spec["amiSelectorTerms"][0]["alias"].as_str().unwrap_or_default();
    if spec["amiFamily"] == "Bottlerocket" || alias.starts_with("bottlerocket@") {
        BOTTLEROCKET
    } else {
        SHELL
    }
}
