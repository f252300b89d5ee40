//! The rights that a release's own chart gives its controller.

use std::{path::PathBuf, time::Duration};

use anyhow::{Context, Result, ensure};
use kube::Client;
use plumbline_control_plane::ControlPlane;
use plumbline_local::Release;
use plumbline_shared_cluster::{ChartSettings, Helm, Installation};
use serde_json::{Value, json};

const ACCOUNT: &str = "karpenter";
const NAMESPACE: &str = "kube-system";

/// Its roles and their bindings, or none if it has no chart.
pub async fn of(release: &Release) -> Result<Option<Vec<Value>>> {
    let Some(chart) = release.chart() else { return Ok(None) };
    let rendered = async {
        let settings = ChartSettings {
            chart: Some(chart.display().to_string()),
            // No image runs here, so it does not matter which release the chart's own is.
            image: Some("plumbline.invalid/controller:unused".into()),
            ..ChartSettings::default()
        };
        let values =
            json!({"settings": {"clusterName": "plumbline"}, "serviceAccount": {"name": ACCOUNT}});
        let (version, timeout) = (Some(release.version()), Duration::ZERO);
        let installation =
            Installation { settings: &settings, version, values, variables: &[], timeout };
        let text = Helm::new(PathBuf::new()).render(&installation).await?;
        let mut manifests: Vec<Value> = serde_saphyr::from_multiple(&text)?;
        manifests.retain(|it| it["apiVersion"] == "rbac.authorization.k8s.io/v1");
        ensure!(!manifests.is_empty(), "it has no roles");
        // As Helm would.
        for manifest in &mut manifests {
            let is_namespaced = manifest["kind"] == "Role" || manifest["kind"] == "RoleBinding";
            if is_namespaced && manifest["metadata"]["namespace"].is_null() {
                manifest["metadata"]["namespace"] = NAMESPACE.into();
            }
        }
        Ok(Some(manifests))
    };
    rendered
        .await
        .with_context(|| format!("cannot take the controller's rights from {}", chart.display()))
}

pub fn client_of_the_controller(plane: &ControlPlane) -> Result<Client> {
    let mut config = plane.config().clone();
    config.auth_info.impersonate = Some(format!("system:serviceaccount:{NAMESPACE}:{ACCOUNT}"));
    Ok(Client::try_from(config)?)
}
