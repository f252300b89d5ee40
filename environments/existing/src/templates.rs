//! Reads the user's NodePool and node class, as the starting points of a scenario's own.

use anyhow::{Context, Result, bail};
use kube::{
    Api, Client, ResourceExt,
    api::{ApiResource, DynamicObject, GroupVersionKind, ListParams},
};
use plumbline_history::keys;
use plumbline_shared_cluster::with_timeout;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::Settings;

pub struct Templates {
    pub pool_name: String,
    pub class_name: String,
    pub class_resource: ApiResource,
    pub node_pool: Value,
    pub node_class: Value,
}

#[derive(Deserialize)]
struct ClassReference {
    group: String,
    kind: String,
    name: String,
}

impl Templates {
    pub async fn read(client: &Client, settings: &Settings) -> Result<Self> {
        let mut pools = list_pools(client).await?;
        pools.retain(|pool| !pool.labels().contains_key(keys::SCOPE));
        let pool = choose(&pools, settings.node_pool.as_deref())?;
        let reference = ClassReference::of(pool)?;
        let class_resource = reference.resource(client).await?;
        let class_name = settings.node_class.clone().unwrap_or(reference.name);
        let classes = Api::<DynamicObject>::all_with(client.clone(), &class_resource);
        let class = (with_timeout(classes.get(&class_name)).await)
            .with_context(|| format!("cannot read the {} {class_name}", reference.kind))?;
        Ok(Self {
            pool_name: pool.name_any(),
            class_name,
            node_pool: inherited(&pool.data["spec"]),
            node_class: class_manifest(&class_resource, &class.data["spec"]),
            class_resource,
        })
    }
}

/// An empty node class of the cluster's kind. Cleaning up needs no more, and so works after the
/// templates have been deleted.
pub async fn blank_class(client: &Client) -> Result<Value> {
    let resource = match list_pools(client).await?.first() {
        Some(pool) => ClassReference::of(pool)?.resource(client).await?,
        None => resource("karpenter.k8s.aws", "EC2NodeClass"),
    };
    Ok(class_manifest(&resource, &json!({})))
}

impl ClassReference {
    fn of(pool: &DynamicObject) -> Result<Self> {
        let reference = &pool.data["spec"]["template"]["spec"]["nodeClassRef"];
        Self::deserialize(reference).with_context(|| {
            format!("the nodeClassRef of NodePool {} is incomplete", pool.name_any())
        })
    }

    async fn resource(&self, client: &Client) -> Result<ApiResource> {
        let missing = || format!("the cluster serves no {} in {}", self.kind, self.group);
        let group = with_timeout(kube::discovery::group(client, &self.group))
            .await
            .with_context(missing)?;
        let mut resources = group.resources_by_stability().into_iter().map(|(it, _)| it);
        resources.find(|it| it.kind == self.kind).with_context(missing)
    }
}

async fn list_pools(client: &Client) -> Result<Vec<DynamicObject>> {
    let pools = Api::all_with(client.clone(), &resource("karpenter.sh", "NodePool"));
    let listed = with_timeout(pools.list(&ListParams::default())).await;
    Ok(listed.context("cannot list NodePools; does Karpenter v1 run on this cluster?")?.items)
}

fn choose<'a>(pools: &'a [DynamicObject], wanted: Option<&str>) -> Result<&'a DynamicObject> {
    let named = |name: &str| pools.iter().find(|pool| pool.name_any() == name);
    let names = pools.iter().map(ResourceExt::name_any).collect::<Vec<_>>().join(", ");
    match (wanted, pools) {
        (_, []) => bail!("the cluster has no NodePool for scenarios to start from; create one"),
        (Some(name), _) => {
            named(name).with_context(|| format!("there is no NodePool `{name}`, only: {names}"))
        }
        (None, [only]) => Ok(only),
        (None, _) => named("default").with_context(|| {
            format!("set `existing.node_pool` in an environment file to one of: {names}")
        }),
    }
}

/// What makes a node work in this cluster. Taints would keep a scenario's pods off, and weights,
/// limits, budgets and timers are each scenario's own subject.
fn inherited(spec: &Value) -> Value {
    let mut template = json!({"spec": {}});
    if let Some(metadata) = spec["template"].get("metadata") {
        template["metadata"] = metadata.clone();
    }
    for key in ["requirements", "startupTaints"] {
        if let Some(value) = spec["template"]["spec"].get(key) {
            template["spec"][key] = value.clone();
        }
    }
    json!({"template": template})
}

fn class_manifest(resource: &ApiResource, spec: &Value) -> Value {
    let spec = if spec.is_null() { &json!({}) } else { spec };
    json!({"apiVersion": resource.api_version, "kind": resource.kind, "spec": spec})
}

fn resource(group: &str, kind: &str) -> ApiResource {
    ApiResource::from_gvk(&GroupVersionKind::gvk(group, "v1", kind))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pool_hands_down_what_its_nodes_need_and_none_of_its_policy() {
        let needs = json!({
            "metadata": {"labels": {"team": "a"}},
            "spec": {"requirements": [{"key": "k"}], "startupTaints": [{"key": "cni"}]},
        });
        let mut spec =
            json!({"template": needs, "weight": 50, "replicas": 40, "limits": {"cpu": "900"}});
        spec["template"]["spec"]["taints"] = json!([{"key": "gpu"}]);
        spec["template"]["spec"]["terminationGracePeriod"] = "1m".into();
        assert_eq!(inherited(&spec), json!({"template": needs}));
    }

    #[test]
    fn a_pool_is_chosen_only_where_the_choice_is_plain() {
        let chosen = |names: &[&str], wanted| {
            let resource = resource("karpenter.sh", "NodePool");
            let pools: Vec<_> = names.iter().map(|it| DynamicObject::new(it, &resource)).collect();
            choose(&pools, wanted).map(ResourceExt::name_any).map_err(|error| error.to_string())
        };
        assert_eq!(chosen(&["a"], None).unwrap(), "a");
        assert_eq!(chosen(&["a", "default"], None).unwrap(), "default");
        assert_eq!(chosen(&["a", "default"], Some("a")).unwrap(), "a");
        assert!(chosen(&["a", "b"], None).unwrap_err().ends_with("one of: a, b"));
        assert!(chosen(&["a"], Some("b")).unwrap_err().ends_with("only: a"));
    }
}
