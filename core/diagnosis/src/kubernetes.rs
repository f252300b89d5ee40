//! What a diagnosis asks of the cluster.

use std::{fmt::Display, time::Duration};

use async_trait::async_trait;
use plumbline_history::Status;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;

use crate::{Fact, Gap, UserData};

const TIMEOUT: Duration = Duration::from_secs(30);
const NODE_CLASSES: &str = "/apis/karpenter.k8s.aws/v1/ec2nodeclasses";
const AWS_AUTH: &str = "/api/v1/namespaces/kube-system/configmaps/aws-auth";
const CONTROLLERS: &str =
    "/apis/apps/v1/deployments?labelSelector=app.kubernetes.io%2Fname%3Dkarpenter";

#[async_trait]
pub trait Kubernetes: Send + Sync {
    async fn get(&self, path: &str) -> Fact<Value>;
}

#[async_trait]
impl Kubernetes for kube::Client {
    async fn get(&self, path: &str) -> Fact<Value> {
        let what = format!("GET {}", path.split('?').next().unwrap_or(path));
        let failed = |cause: &dyn Display| Gap::Failed(format!("{what} failed: {cause}"));
        let request = http::Request::get(path).body(Vec::new()).map_err(|error| failed(&error))?;
        let answer = tokio::time::timeout(TIMEOUT, self.request(request)).await;
        answer.map_err(|_| failed(&"the API server does not answer"))?.map_err(
            |error| match error {
                kube::Error::Api(status) => match status.code {
                    403 => Gap::Denied(what.clone()),
                    404 => Gap::Absent(format!("{what} found nothing")),
                    _ => failed(&status.message),
                },
                // The error quotes all that a credential plugin printed, and its environment.
                kube::Error::Auth(_) => failed(&"the kubeconfig's credentials cannot be had"),
                other => failed(&other),
            },
        )
    }
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct NodeClass {
    pub spec: ClassSpec,
    pub status: ClassStatus,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ClassSpec {
    pub ami_family: Option<String>,
    pub ami_selector_terms: Vec<ImageTerm>,
    pub user_data: Option<UserData>,
    #[serde(rename = "associatePublicIPAddress")]
    pub associate_public_ip: Option<bool>,
    pub block_device_mappings: Vec<DeviceMapping>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct ImageTerm {
    pub alias: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct DeviceMapping {
    pub ebs: Volume,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Volume {
    pub encrypted: bool,
    #[serde(rename = "kmsKeyID")]
    pub key: Option<String>,
}

/// What Karpenter made of the class's selectors.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ClassStatus {
    pub amis: Vec<Selected>,
    pub subnets: Vec<Selected>,
    pub security_groups: Vec<Selected>,
    pub instance_profile: Option<String>,
    pub conditions: Vec<Condition>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Selected {
    pub id: String,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Condition {
    #[serde(rename = "type")]
    pub kind: String,
    pub status: Status,
    pub message: String,
}

impl ClassSpec {
    /// In lower case, as in an alias.
    pub(crate) fn family(&self) -> String {
        let alias =
            self.ami_selector_terms.iter().find_map(|it| it.alias.as_ref()?.split('@').next());
        self.ami_family.as_deref().or(alias).unwrap_or("custom").to_lowercase()
    }
}

/// The ConfigMap `aws-auth`.
#[derive(Clone, Debug, PartialEq)]
pub enum AwsAuth {
    Roles(Vec<RoleMapping>),
    Malformed,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct RoleMapping {
    #[serde(alias = "roleARN", alias = "roleArn")]
    pub rolearn: String,
    pub username: String,
    pub groups: Vec<String>,
}

pub(crate) async fn node_class(cluster: &dyn Kubernetes, name: &str) -> Fact<NodeClass> {
    let is_name = |c: char| c.is_ascii_alphanumeric() || "-.".contains(c);
    if !name.starts_with(|c: char| c.is_ascii_alphanumeric()) || !name.chars().all(is_name) {
        return Err(Gap::no_such("EC2NodeClass", name));
    }
    match cluster.get(&format!("{NODE_CLASSES}/{name}")).await {
        Err(Gap::Absent(_)) => Err(Gap::no_such("EC2NodeClass", name)),
        class => typed(&class?, "the EC2NodeClass"),
    }
}

pub(crate) async fn aws_auth(cluster: &dyn Kubernetes) -> Fact<AwsAuth> {
    let map = cluster.get(AWS_AUTH).await?;
    let text = map["data"]["mapRoles"].as_str().unwrap_or_default();
    if text.trim().is_empty() {
        return Ok(AwsAuth::Roles(Vec::new()));
    }
    let roles = serde_saphyr::from_str::<Option<Vec<RoleMapping>>>(text);
    Ok(roles.map_or(AwsAuth::Malformed, |roles| AwsAuth::Roles(roles.unwrap_or_default())))
}

/// The cluster that Karpenter's Deployment tells it to write into user data.
pub(crate) async fn controller_settings(cluster: &dyn Kubernetes) -> Fact<UserData> {
    let list = cluster.get(CONTROLLERS).await?;
    let containers = list["items"][0]["spec"]["template"]["spec"]["containers"].as_array();
    let containers = containers.ok_or_else(|| Gap::no_such("Deployment of", "Karpenter"))?;
    let variable = |name: &str| {
        let mut all = containers.iter().filter_map(|it| it["env"].as_array()).flatten();
        all.rfind(|it| it["name"] == name)?["value"].as_str().filter(|value| !value.is_empty())
    };
    let [name, endpoint, ca] = ["CLUSTER_NAME", "CLUSTER_ENDPOINT", "CLUSTER_CA_BUNDLE"];
    Ok(UserData::for_cluster(variable(name), variable(endpoint), variable(ca)))
}

/// Leaves out serde's message, which quotes the value that it stumbled on.
fn typed<T: DeserializeOwned>(object: &Value, what: &str) -> Fact<T> {
    T::deserialize(object).map_err(|_| Gap::Failed(format!("{what} has an unknown shape")))
}
