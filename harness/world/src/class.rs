use plumbline_fixtures::DEFAULT_CLASS;
use plumbline_history::{Conditions, Status};
use serde_json::{Value, json};

use crate::{Object, Resource, Result, World};

/// A node class.
pub struct Class<'w>(pub Object<'w>);

impl World {
    /// The class that pools use unless they name another. It is made, and awaited, on first use.
    pub async fn default_class(&self) -> Result<Class<'_>> {
        let class = if self.state().has_default_class {
            let resource = Resource::of(&self.scope().node_class, self.scope())?;
            Class(self.object(resource, &self.scoped(DEFAULT_CLASS)))
        } else {
            self.node_class(DEFAULT_CLASS, json!({})).await?
        };
        class.ready().await?;
        Ok(class)
    }

    /// Creates the environment's node class, with `changes` merged into its `spec`.
    pub async fn node_class(&self, name: &str, changes: Value) -> Result<Class<'_>> {
        self.state().has_default_class |= name == DEFAULT_CLASS;
        Ok(Class(self.create(self.class_manifest(name, changes)).await?))
    }

    pub fn class_manifest(&self, name: &str, changes: Value) -> Value {
        let mut manifest = self.scope().node_class.clone();
        manifest["metadata"] = json!({"name": self.scoped(name)});
        json_patch::merge(&mut manifest, &json!({"spec": changes}));
        manifest
    }

    pub(crate) fn class_reference(&self, name: &str) -> Value {
        let class = &self.scope().node_class;
        let group = class["apiVersion"].as_str().and_then(|it| it.split('/').next());
        json!({"group": group, "kind": class["kind"], "name": self.scoped(name)})
    }
}

impl Class<'_> {
    pub async fn ready(&self) -> Result {
        self.reports(Conditions::READY, Status::True).await.map(drop)
    }

    /// Waits for a condition, and gives its reason.
    pub async fn reports(&self, condition: &str, status: Status) -> Result<String> {
        let name = self.0.name();
        let what = format!("node class {name} to report {condition}={status:?}");
        let reason = self.0.world.until(&what, |view| {
            let found = view.cluster.node_classes.get(name)?.conditions.get(condition)?;
            (found.status == status).then(|| found.reason.clone())
        });
        reason.await
    }

    pub async fn change(&self, changes: Value) -> Result {
        let fields = changes.as_object().into_iter().flat_map(|it| it.keys().map(String::as_str));
        let fields = fields.collect::<Vec<_>>().join(", ");
        self.0.world.step(format!("change {fields} of node class {}", self.0.name()));
        self.0.patch(json!({"spec": changes})).await
    }

    pub async fn delete(&self) -> Result {
        self.0.delete().await
    }

    pub fn exists(&self) -> bool {
        self.0.world.look(|view| view.cluster.node_classes.contains_key(self.0.name()))
    }

    pub async fn gone(&self) -> Result {
        let name = self.0.name();
        let what = format!("node class {name} to be gone");
        self.0.world.until_true(&what, |view| !view.cluster.node_classes.contains_key(name)).await
    }
}
