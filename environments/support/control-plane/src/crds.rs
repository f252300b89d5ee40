use std::time::Duration;

use anyhow::{Context, Result, ensure};
use futures::future::try_join_all;
use kube::{
    Api, Client, ResourceExt,
    api::{ApiResource, DynamicObject, GroupVersionKind, Patch, PatchParams, PostParams},
};
use serde_json::{Value, json};

const KIND: &str = "CustomResourceDefinition";
const LONG_AGO: &str = "2000-01-01T00:00:00Z";
const SERVING_LIMIT: Duration = Duration::from_secs(120);

/// Custom resource definitions, kept as written so that no field of a schema is lost.
#[derive(Clone, Debug, Default)]
pub struct Crds(Vec<DynamicObject>);

impl Crds {
    /// Adds the definitions of one YAML file, without `conversion`: no webhook runs here.
    pub fn add(&mut self, yaml: &str) -> Result<()> {
        let documents: Vec<Value> = serde_saphyr::from_multiple(yaml)?;
        for mut document in documents.into_iter().filter(|document| !document.is_null()) {
            ensure!(document["kind"] == KIND, "it holds something other than a {KIND}");
            let spec = document["spec"].as_object_mut().context("a definition has no spec")?;
            spec.remove("conversion");
            self.0.push(serde_json::from_value(document)?);
        }
        Ok(())
    }

    /// `name` is such as `nodeclaims.karpenter.sh`.
    pub fn contains(&self, name: &str) -> bool {
        self.0.iter().any(|definition| definition.name_any() == name)
    }
}

/// Creates or replaces the definitions, and returns once the API server serves them.
pub async fn install_crds(client: &Client, crds: &Crds) -> Result<()> {
    let installs = crds.0.iter().map(|definition| async {
        let installed = async {
            put(client, definition.clone()).await?;
            let served = tokio::time::timeout(SERVING_LIMIT, served(client, definition)).await;
            served.context("the API server does not serve it")
        };
        installed.await.with_context(|| format!("cannot install the CRD {}", definition.name_any()))
    });
    try_join_all(installs).await.map(drop)
}

/// For 5 s after a definition is established, the API server holds each create for 2 s so that other
/// API servers can catch up. There are none here.
pub(crate) async fn skip_settling_time(client: &Client, crds: &Crds) -> Result<()> {
    let api = definitions(client);
    let backdates = crds.0.iter().map(|definition| async {
        let name = definition.name_any();
        let mut conditions = api.get_status(&name).await?.data["status"]["conditions"].take();
        for condition in conditions.as_array_mut().into_iter().flatten() {
            condition["lastTransitionTime"] = LONG_AGO.into();
        }
        let patch = Patch::Merge(json!({"status": {"conditions": conditions}}));
        api.patch_status(&name, &PatchParams::default(), &patch).await
    });
    try_join_all(backdates).await.map(drop).context("cannot back-date the CRDs")
}

fn definitions(client: &Client) -> Api<DynamicObject> {
    let kind = GroupVersionKind::gvk("apiextensions.k8s.io", "v1", KIND);
    Api::all_with(client.clone(), &ApiResource::from_gvk(&kind))
}

async fn put(client: &Client, mut definition: DynamicObject) -> Result<()> {
    let api = definitions(client);
    let (name, parameters) = (definition.name_any(), PostParams::default());
    match api.get_metadata_opt(&name).await? {
        Some(existing) => {
            definition.metadata.resource_version = existing.resource_version();
            api.replace(&name, &parameters, &definition).await?
        }
        None => api.create(&parameters, &definition).await?,
    };
    Ok(())
}

/// Discovery lags behind the condition `Established`, and a controller that starts reads discovery.
async fn served(client: &Client, definition: &DynamicObject) {
    let spec = &definition.data["spec"];
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let plural = text(&spec["names"]["plural"]);
    let versions = spec["versions"].as_array().into_iter().flatten();
    for version in versions.filter(|version| version["served"] == true) {
        let api_version = format!("{}/{}", text(&spec["group"]), text(&version["name"]));
        loop {
            let listed = client.list_api_group_resources(&api_version).await;
            if listed.is_ok_and(|list| list.resources.iter().any(|found| found.name == plural)) {
                break;
            }
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
    }
}
