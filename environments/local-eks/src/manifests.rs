use anyhow::{Context, Result};
use kube::{
    Api, Client,
    api::{ApiResource, DynamicObject, GroupVersionKind, Patch, PatchParams},
};
use serde_json::Value;

/// Creates or replaces each. One that names no namespace is cluster-wide.
pub async fn apply(client: &Client, manifests: &[Value]) -> Result<()> {
    let params = PatchParams::apply("plumbline").force();
    for manifest in manifests {
        let DynamicObject { types, metadata, .. } = serde_json::from_value(manifest.clone())?;
        let kind = GroupVersionKind::try_from(types.context("a manifest has no kind")?)?;
        let resource = ApiResource::from_gvk(&kind);
        let api: Api<DynamicObject> = match &metadata.namespace {
            Some(namespace) => Api::namespaced_with(client.clone(), namespace, &resource),
            None => Api::all_with(client.clone(), &resource),
        };
        let name = metadata.name.unwrap_or_default();
        let applied = api.patch(&name, &params, &Patch::Apply(manifest)).await;
        applied.with_context(|| format!("cannot apply the {} {name}", kind.kind))?;
    }
    Ok(())
}
