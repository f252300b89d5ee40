//! One kind of object, kept up to date by a watch and by the answers to our own writes.

use std::{
    collections::{BTreeMap, HashSet},
    pin::pin,
    sync::{Arc, Mutex},
    time::Duration,
};

use anyhow::{Context, Result, anyhow};
use futures::StreamExt;
use kube::{
    Api, Client, ResourceExt,
    api::{DeleteParams, Patch, PatchParams, PostParams},
    core::{DeserializeGuard, Request},
    runtime::watcher::{self, Event},
};
use serde_json::{Value, json};
use tokio::sync::watch;

use crate::{log::Log, model::Object, mutex::lock};

const PAUSE_AFTER_ERROR: Duration = Duration::from_millis(250);

/// Its writes are for cluster-wide kinds. A patch fails with a conflict if its object is stale.
pub struct Cache<K> {
    client: Client,
    store: Mutex<Store<K>>,
    changed: watch::Sender<()>,
}

struct Store<K> {
    by_uid: BTreeMap<String, Arc<K>>,
    /// Keeps a late answer from bringing an object back.
    gone: HashSet<String>,
    /// Those that a list in progress has not shown yet.
    unlisted: HashSet<String>,
    listed: bool,
}

impl<K: Object> Cache<K> {
    /// Returns once the first list is in. Every change is announced on `changed`.
    pub async fn follow(client: &Client, changed: &watch::Sender<()>) -> Arc<Self> {
        let store = Store {
            by_uid: BTreeMap::new(),
            gone: HashSet::new(),
            unlisted: HashSet::new(),
            listed: false,
        };
        let cache = Arc::new(Self {
            client: client.clone(),
            store: store.into(),
            changed: changed.clone(),
        });
        tokio::spawn(cache.clone().watch());
        let _ = changed.subscribe().wait_for(|()| lock(&cache.store).listed).await;
        cache
    }

    /// Oldest first.
    pub fn all(&self) -> Vec<Arc<K>> {
        let mut all: Vec<_> = lock(&self.store).by_uid.values().cloned().collect();
        all.sort_by_key(|object| object.creation_timestamp());
        all
    }

    pub fn api(&self) -> Api<K> {
        Api::all(self.client.clone())
    }

    pub async fn create(&self, manifest: &Value) -> Result<Arc<K>> {
        let request = Request::new(K::url_path(&(), None));
        let request = request.create(&PostParams::default(), manifest.to_string().into())?;
        Ok(self.put(self.client.request(request).await?))
    }

    pub async fn patch(&self, object: &K, changes: Value) -> Result<Arc<K>> {
        let (name, patch) = (object.name_any(), with_resource_version(object, changes));
        Ok(self.put(self.api().patch(&name, &PatchParams::default(), &patch).await?))
    }

    pub async fn patch_status(&self, object: &K, status: Value) -> Result<Arc<K>> {
        let (name, patch) =
            (object.name_any(), with_resource_version(object, json!({"status": status})));
        Ok(self.put(self.api().patch_status(&name, &PatchParams::default(), &patch).await?))
    }

    pub async fn add_finalizer(&self, object: &K, finalizer: &str) -> Result<Arc<K>> {
        let finalizers = [object.finalizers(), &[finalizer.to_owned()]].concat();
        self.patch(object, json!({"metadata": {"finalizers": finalizers}})).await
    }

    pub async fn remove_finalizer(&self, object: &K, finalizer: &str) -> Result<()> {
        let others: Vec<_> = object.finalizers().iter().filter(|it| *it != finalizer).collect();
        let patched = self.patch(object, json!({"metadata": {"finalizers": others}})).await;
        if patched.context("removing termination finalizer")?.finalizers().is_empty() {
            self.forget(object.uid());
        }
        Ok(())
    }

    /// Does nothing to an object that is already deleting or gone.
    pub async fn delete(&self, object: &K) -> Result<()> {
        if object.is_deleting() {
            return Ok(());
        }
        let answer = self.api().delete_opt(&object.name_any(), &DeleteParams::default()).await?;
        match answer.and_then(|answer| answer.left()).filter(Object::is_deleting) {
            Some(deleting) => drop(self.put(deleting)),
            None => self.forget(object.uid()),
        }
        Ok(())
    }

    async fn watch(self: Arc<Self>) {
        let api = Api::<DeserializeGuard<K>>::all(self.client.clone());
        let mut events = pin!(watcher::watcher(api, watcher::Config::default()));
        while let Some(event) = events.next().await {
            match event {
                Ok(event) => self.apply(event),
                Err(error) => {
                    Log::of("cache")
                        .error(&format!("failed to watch {}", K::plural(&())), &error.into());
                    tokio::time::sleep(PAUSE_AFTER_ERROR).await;
                }
            }
        }
    }

    fn apply(&self, event: Event<DeserializeGuard<K>>) {
        match event {
            Event::Init => {
                let mut store = lock(&self.store);
                store.unlisted = store.by_uid.keys().cloned().collect();
            }
            Event::InitApply(DeserializeGuard(read)) | Event::Apply(DeserializeGuard(read)) => {
                match read {
                    Ok(object) => drop(self.put(object)),
                    Err(invalid) => Log::of("cache")
                        .naming(&K::kind(&()), invalid.metadata.name.as_deref().unwrap_or_default())
                        .error("ignoring an object that cannot be read", &anyhow!(invalid.error)),
                }
            }
            Event::Delete(object) => self.forget(object.uid()),
            Event::InitDone => {
                let mut store = lock(&self.store);
                let unlisted = std::mem::take(&mut store.unlisted);
                store.by_uid.retain(|uid, _| !unlisted.contains(uid));
                store.listed = true;
                drop(store);
                self.changed.send_replace(());
            }
        }
    }

    fn put(&self, object: K) -> Arc<K> {
        let (uid, object) = (object.uid().unwrap_or_default(), Arc::new(object));
        let version = |object: &K| object.resource_version()?.parse::<u64>().ok();
        let mut store = lock(&self.store);
        store.unlisted.remove(&uid);
        let is_newer = store.by_uid.get(&uid).is_none_or(|known| version(known) < version(&object));
        if is_newer && !store.gone.contains(&uid) {
            store.by_uid.insert(uid, object.clone());
            drop(store);
            self.changed.send_replace(());
        }
        object
    }

    fn forget(&self, uid: Option<String>) {
        let uid = uid.unwrap_or_default();
        let mut store = lock(&self.store);
        store.by_uid.remove(&uid);
        store.gone.insert(uid);
        drop(store);
        self.changed.send_replace(());
    }
}

fn with_resource_version(object: &impl Object, mut changes: Value) -> Patch<Value> {
    changes["metadata"]["resourceVersion"] = object.resource_version().into();
    Patch::Merge(changes)
}
