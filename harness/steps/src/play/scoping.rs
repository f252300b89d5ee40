//! Where an object goes. Without a mirror it is made the scenario's own, as in a scenario in Rust:
//! in its namespace or under its prefix, with pods that run on its nodes alone.

use plumbline_fixtures::DEFAULT_CLASS;
use plumbline_history::keys;
use plumbline_world::{Object, Resource};
use serde_json::{Value, json};

use super::Player;
use crate::manifests::{Kind, Manifest, ObjectId, only};

/// The fields of an EC2NodeClass that name what only the user's own account has.
const ACCOUNT_FIELDS: [&str; 4] =
    ["role", "instanceProfile", "subnetSelectorTerms", "securityGroupSelectorTerms"];

impl<'a> Player<'a> {
    pub(super) fn to_send(&self, manifest: &Manifest) -> Value {
        let mut body = manifest.body.clone();
        if let Some(fields) = body.as_object_mut() {
            fields.remove("status");
        }
        body["metadata"] = only(&body["metadata"], &["labels", "annotations"]);
        if let Some(annotations) = body["metadata"]["annotations"].as_object_mut() {
            // The controller writes these, and would lose them to a later apply.
            annotations
                .retain(|key, _| manifest.id.kind == Kind::NodeClaim || !key.contains("-hash"));
        }
        if self.script.mirror.is_none() {
            body = self.scoped(manifest, body);
        }
        let (namespace, name) = self.place(&manifest.id);
        json_patch::merge(&mut body, &json!({"metadata": {"name": name, "namespace": namespace}}));
        body
    }

    pub(super) fn object(&self, id: &ObjectId) -> Object<'a> {
        let (namespace, name) = self.place(id);
        let mut scope = self.world.scope().clone();
        scope.name = namespace.unwrap_or(scope.name);
        self.world.object(Resource::new(id.kind.api_version(), &id.kind.to_string(), &scope), &name)
    }

    /// The name by which a history knows it.
    pub(super) fn recorded_name(&self, id: &ObjectId) -> String {
        match self.place(id) {
            (Some(namespace), name) => format!("{namespace}/{name}"),
            (None, name) => name,
        }
    }

    pub(super) fn uses_default_class(&self, manifest: &Manifest) -> bool {
        manifest.id.kind == Kind::NodePool && self.own_class(manifest).is_none()
    }

    fn place(&self, id: &ObjectId) -> (Option<String>, String) {
        match id.kind {
            _ if self.script.mirror.is_some() => (id.namespace.clone(), id.name.clone()),
            Kind::NodePool => (None, self.world.scoped(&id.name)),
            Kind::NodeClass => (None, self.world.scoped(&class_name(&id.name))),
            _ => (id.namespace.as_ref().map(|_| self.world.scope().name.clone()), id.name.clone()),
        }
    }

    fn own_class(&self, pool: &Manifest) -> Option<String> {
        let name = pool.class_name()?;
        self.given
            .contains_key(&ObjectId::new(Kind::NodeClass, None, name))
            .then(|| class_name(name))
    }

    fn scoped(&self, manifest: &Manifest, mut body: Value) -> Value {
        let scope = self.world.scope();
        let label = json!({"metadata": {"labels": {keys::SCOPE: scope.name}}});
        match manifest.id.kind {
            Kind::NodePool => {
                let class = self.own_class(manifest).unwrap_or(DEFAULT_CLASS.into());
                let spec = over_the_environments(scope.node_pool.as_ref(), &body["spec"]);
                body["spec"] = self.world.scoped_pool("", &class, spec)["spec"].take();
            }
            Kind::NodeClass => {
                let mut own = body["spec"].as_object().cloned().unwrap_or_default();
                let has_alias = manifest.text("/spec/amiSelectorTerms/0/alias").is_some();
                own.retain(|field, _| {
                    !ACCOUNT_FIELDS.contains(&&**field) && (has_alias || !field.starts_with("ami"))
                });
                body["spec"] = self.world.class_manifest("", own.into())["spec"].take();
            }
            Kind::Pod => self.confine(&mut body["spec"]),
            kind if kind.makes_pods() => {
                json_patch::merge(&mut body["spec"]["template"], &label);
                self.confine(&mut body["spec"]["template"]["spec"]);
            }
            _ => {}
        }
        json_patch::merge(&mut body, &label);
        body
    }

    fn confine(&self, pod: &mut Value) {
        let scope = &self.world.scope().name;
        let mut tolerations = pod["tolerations"].as_array().cloned().unwrap_or_default();
        tolerations.push(json!({"key": keys::SCOPE, "operator": "Exists"}));
        self.rename_pools(pod);
        let own = json!({"nodeName": null, "nodeSelector": {keys::SCOPE: scope}, "tolerations": tolerations});
        json_patch::merge(pod, &own);
    }

    /// In a node selector, and in the expressions of an affinity.
    fn rename_pools(&self, value: &mut Value) {
        let rename =
            |name: &mut Value| *name = self.world.scoped(name.as_str().unwrap_or_default()).into();
        match value {
            Value::Array(items) => items.iter_mut().for_each(|item| self.rename_pools(item)),
            Value::Object(fields)
                if fields.get("key").is_some_and(|key| key == keys::NODE_POOL) =>
            {
                fields
                    .get_mut("values")
                    .and_then(Value::as_array_mut)
                    .into_iter()
                    .flatten()
                    .for_each(rename);
            }
            Value::Object(fields) => {
                fields.get_mut(keys::NODE_POOL).into_iter().for_each(rename);
                fields.values_mut().for_each(|field| self.rename_pools(field));
            }
            _ => {}
        }
    }
}

/// Apart from the environment's own, which is named `default`.
fn class_name(name: &str) -> String {
    format!("class-{name}")
}

/// The environment's requirements stay, but for the keys that the pool itself speaks of.
fn over_the_environments(usual: Option<&Value>, own: &Value) -> Value {
    let requirements = |spec: &Value| {
        spec["template"]["spec"]["requirements"].as_array().cloned().unwrap_or_default()
    };
    let mut spec = usual.cloned().unwrap_or_else(|| json!({}));
    let mut all = requirements(&spec);
    all.retain(|usual| requirements(own).iter().all(|it| it["key"] != usual["key"]));
    all.extend(requirements(own));
    json_patch::merge(&mut spec, own);
    json_patch::merge(&mut spec, &json!({"template": {"spec": {"requirements": all}}}));
    spec
}
