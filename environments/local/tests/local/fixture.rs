//! A sandbox with its history, and release folders made of shell scripts.

use std::{env, fs, os::unix::fs::PermissionsExt, sync::Arc, time::Duration};

use anyhow::{Context, Result};
use kube::{
    Api,
    api::{ApiResource, DynamicObject, GroupVersionKind},
};
use plumbline_history::{ControllerEvent, Event, Recorder};
use plumbline_local::{AutoscalerChoice, Local, Options, Release};
use plumbline_world::{ControllerSettings, Environment, Progress, Sandbox, SandboxRequest};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::sync::watch;

pub struct Fixture {
    pub sandbox: Box<dyn Sandbox>,
    pub folder: TempDir,
    events: watch::Receiver<Vec<Event>>,
}

pub fn quiet() -> Progress {
    Arc::new(|_| {})
}

pub fn running(release: Release) -> Options {
    Options { autoscaler: AutoscalerChoice::Karpenter(release), ..Options::default() }
}

pub fn under_test() -> Result<Options> {
    let release = env::var_os("PLUMBLINE_KARPENTER").map(Release::open).transpose()?;
    Ok(release.map(running).unwrap_or_default())
}

/// With the CRDs of `reference`.
pub fn release_folder(script: &str, version: Option<&str>) -> Result<TempDir> {
    let folder = tempfile::tempdir()?;
    let (controller, crds) = (folder.path().join("controller"), folder.path().join("crds"));
    fs::write(&controller, format!("#!/bin/sh\n{script}\n"))?;
    fs::set_permissions(controller, fs::Permissions::from_mode(0o755))?;
    fs::create_dir(&crds)?;
    fs::write(crds.join("all.yaml"), plumbline_reference::CRDS.join("\n---\n"))?;
    if let Some(version) = version {
        fs::write(folder.path().join("VERSION"), version)?;
    }
    Ok(folder)
}

impl Fixture {
    pub async fn open(options: Options, settings: ControllerSettings) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let recorder = Recorder::unsaved();
        let (sender, events) = watch::channel(Vec::new());
        recorder
            .listen(move |record| sender.send_modify(|events| events.push(record.event.clone())));
        let mut local = Local::new(options);
        local.up(&quiet()).await?;
        let request = SandboxRequest { recorder, folder: folder.path().to_owned(), settings };
        Ok(Self { sandbox: local.stage(request).await?, folder, events })
    }

    /// Waits for an event, past or future, from which `pick` gives something.
    pub async fn seen<T>(&self, what: &str, pick: impl Fn(&Event) -> Option<T>) -> Result<T> {
        let mut events = self.events.clone();
        let found = async {
            let events =
                events.wait_for(|events| events.iter().any(|event| pick(event).is_some())).await;
            events.ok()?.iter().find_map(&pick)
        };
        tokio::select! {
            failure = self.sandbox.broken() => Err(failure),
            found = tokio::time::timeout(Duration::from_secs(150), found) => {
                found.ok().flatten().with_context(|| format!("never saw {what}"))
            }
        }
    }

    /// The starts, stops and crashes so far, in words.
    pub fn runs(&self) -> Vec<String> {
        use ControllerEvent::{Crashed, Started, Stopped};
        let words = |event: &Event| match event {
            Event::Controller(Started { replica, .. }) => Some(format!("started {replica}")),
            Event::Controller(Stopped { replica }) => Some(format!("stopped {replica}")),
            Event::Controller(Crashed { replica, .. }) => Some(format!("crashed {replica}")),
            _ => None,
        };
        self.events.borrow().iter().filter_map(words).collect()
    }

    /// Makes a class, a pool, and a pod that needs a node.
    pub async fn request_a_node(&self) -> Result<()> {
        let mut class = self.sandbox.scope().node_class.clone();
        class["metadata"] = json!({"name": "class"});
        let mut spec = plumbline_fixtures::on_demand().spec_over(None);
        spec["template"]["spec"]["nodeClassRef"] =
            json!({"group": "karpenter.k8s.aws", "kind": "EC2NodeClass", "name": "class"});
        let pool = json!({"apiVersion": "karpenter.sh/v1", "kind": "NodePool", "metadata": {"name": "pool"}, "spec": spec});
        self.create(class, None).await?;
        self.create(pool, None).await?;
        self.create(plumbline_fixtures::web().manifest(), Some(&self.sandbox.scope().name)).await
    }

    pub fn api(&self, kind: &GroupVersionKind, namespace: Option<&str>) -> Api<DynamicObject> {
        let (client, resource) = (self.sandbox.client(), ApiResource::from_gvk(kind));
        match namespace {
            Some(namespace) => Api::namespaced_with(client, namespace, &resource),
            None => Api::all_with(client, &resource),
        }
    }

    async fn create(&self, manifest: Value, namespace: Option<&str>) -> Result<()> {
        let object: DynamicObject = serde_json::from_value(manifest)?;
        let kind = object.types.as_ref().context("no kind")?.try_into()?;
        self.api(&kind, namespace).create(&Default::default(), &object).await?;
        Ok(())
    }
}
