//! The controller as a pod, with a fake AWS and fake kubelets on this machine.

use std::{
    net::Ipv4Addr,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result, bail};
use async_trait::async_trait;
use k8s_openapi::api::core::v1::Service;
use kube::{Api, Client};
use plumbline_fake_aws::FakeAws;
use plumbline_history::{Action, Version, keys};
use plumbline_local::{Fakes, Provider, RunningController};
use plumbline_shared_cluster::{
    ChartSettings, ControllerContainer, Helm, Installation, kubernetes_version, with_timeout,
};
use plumbline_world::{SandboxRequest, Scope};
use serde_json::{Value, json};

use crate::{access::Access, route::Route};

/// The first installation pulls the image.
const HELM_LIMIT: Duration = Duration::from_mins(5);
const CA_ANNOTATION: &str = "plumbline.test/aws-ca";
const CA_FOLDER: &str = "/etc/plumbline";
const CA_FILE: &str = "aws-ca.pem";

/// What is installed for each scenario. Each has a new cloud, and so needs a new controller.
#[derive(Clone)]
pub struct Chart {
    pub settings: ChartSettings,
    pub version: Option<Version>,
    pub variables: Vec<(String, String)>,
    pub kubeconfig: PathBuf,
}

impl Chart {
    /// Fails if Helm cannot fetch the chart or refuses its values.
    pub async fn check(&self) -> Result<Option<ControllerContainer>> {
        Helm::check().await?;
        let values = base_values(&plumbline_fake_aws::Settings::default().cluster_name);
        let manifests = self.helm().render(&self.installation(values, &self.variables)).await?;
        Ok(ControllerContainer::in_manifests(&manifests)?.pop())
    }

    fn helm(&self) -> Helm {
        Helm::new(self.kubeconfig.clone())
    }

    fn installation<'a>(
        &'a self,
        values: Value,
        variables: &'a [(String, String)],
    ) -> Installation<'a> {
        Installation {
            settings: &self.settings,
            version: self.version,
            values,
            variables,
            timeout: HELM_LIMIT,
        }
    }

    async fn install(&self, aws: &FakeAws, route: &Route, scope: &str) -> Result<()> {
        let mut values = base_values(aws.queue_name());
        values["podLabels"] = json!({keys::SCOPE: scope});
        // The certificate rides on the pod itself, so that no object outlives the release.
        values["podAnnotations"] = json!({CA_ANNOTATION: aws.ca_pem()});
        let field = json!({"fieldPath": format!("metadata.annotations['{CA_ANNOTATION}']")});
        let items = json!([{"path": CA_FILE, "fieldRef": field}]);
        values["extraVolumes"] = json!([{"name": "aws-ca", "downwardAPI": {"items": items}}]);
        values["controller"]["extraVolumeMounts"] =
            json!([{"name": "aws-ca", "mountPath": CA_FOLDER}]);

        let authority = format!("{}:{}", route.host, aws.address().port());
        let to_the_fake =
            aws.controller_variables_via(&authority, &Path::new(CA_FOLDER).join(CA_FILE));
        // The route comes last, so that nothing sends the controller to the real AWS.
        let variables = [self.variables.clone(), to_the_fake].concat();
        self.helm().install(&self.installation(values, &variables)).await
    }
}

/// A killed run leaves its release, whose controller would act beside the next one.
pub async fn remove_release(kubeconfig: &Path) -> Result<()> {
    let removed = Helm::new(kubeconfig.to_owned()).uninstall(HELM_LIMIT).await;
    removed.context("cannot remove an earlier scenario's controller")
}

fn base_values(name: &str) -> Value {
    json!({
        "replicas": 1,
        "logLevel": "debug",
        "serviceAccount": {"name": "karpenter"},
        // kind's node is in no zone.
        "topologySpreadConstraints": [],
        "settings": {"clusterName": name, "interruptionQueue": name},
        "controller": {"env": [{"name": "DISABLE_LEADER_ELECTION", "value": "true"}]},
    })
}

pub async fn start_in_cluster(
    chart: &Chart,
    access: &Access,
    route: &Route,
    scope: &Scope,
    request: SandboxRequest,
) -> Result<(Box<dyn RunningController>, Fakes)> {
    let client = &access.client;
    let settings = plumbline_fake_aws::Settings {
        bind: (route.listen, 0).into(),
        cluster_endpoint: access.url.clone(),
        cluster_ca: access.ca_pem.clone(),
        kubernetes_version: kubernetes_version(client).await?,
        service_cidr: service_cidr(client).await?,
        extra_tags: [(keys::SCOPE.to_owned(), scope.name.clone())].into(),
        ..Default::default()
    };
    let fakes =
        Fakes::start(Provider::Aws, client.clone(), settings, scope.clone(), &request).await?;
    fakes.aws.apply_aws_auth(client).await?;
    chart.install(&fakes.aws, route, &scope.name).await.with_context(|| {
        format!(
            "the controller did not start; see controller.log, and set `kind.route` if it \
             cannot reach this machine as {}",
            route.host
        )
    })?;
    Ok((Box::new(Installed(chart.helm())), fakes))
}

/// The controller must reach the API server past the proxy that stands for AWS.
async fn service_cidr(client: &Client) -> Result<String> {
    let service =
        with_timeout(Api::<Service>::namespaced(client.clone(), "default").get("kubernetes"))
            .await?;
    let address = service.spec.and_then(|spec| spec.cluster_ip?.parse::<Ipv4Addr>().ok());
    let [first, second, ..] = address.context("the cluster's services are not on IPv4")?.octets();
    Ok(format!("{first}.{second}.0.0/16"))
}

struct Installed(Helm);

#[async_trait]
impl RunningController for Installed {
    async fn perform(&self, action: Action) -> Result<()> {
        bail!("{action:?} needs the controller as a process; give --karpenter a folder")
    }

    async fn stop(&self) -> Result<()> {
        self.0.uninstall(HELM_LIMIT).await
    }
}
