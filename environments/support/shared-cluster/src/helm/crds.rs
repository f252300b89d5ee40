use std::path::Path;

use anyhow::{Context, Result};
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::{
    Api,
    api::{Patch, PatchParams},
    config::Kubeconfig,
};
use serde_json::Value;

use crate::connect::{connect, with_timeout};

/// Helm installs a chart's CRDs only where they are absent, which on a kept cluster would leave
/// those of another release.
pub async fn replace_present(kubeconfig: &Path, manifests: &str) -> Result<()> {
    let documents: Vec<Value> =
        serde_saphyr::from_multiple(manifests).context("the chart's CRDs are not YAML")?;
    let client = connect(Kubeconfig::read_from(kubeconfig)?, None).await?;
    let crds = Api::<CustomResourceDefinition>::all(client);
    let params = PatchParams::apply("plumbline").force();
    for document in &documents {
        let Some(name) = document["metadata"]["name"].as_str() else { continue };
        if with_timeout(crds.get_metadata_opt(name)).await?.is_some() {
            let applied =
                with_timeout(crds.patch_metadata(name, &params, &Patch::Apply(document))).await;
            applied.with_context(|| format!("cannot replace the CRD {name}"))?;
        }
    }
    Ok(())
}
