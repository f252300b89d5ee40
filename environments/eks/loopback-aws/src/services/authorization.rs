//! What IAM would be asked for a call, by AWS's Service Authorization Reference.

use std::collections::BTreeMap;

use plumbline_fake_aws::{ACCOUNT_ID, FakeAws, REGION, wire::Call};
use serde::Serialize;

use super::last_segment;
use crate::{Tags, account::Account};

/// One question for IAM.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Authorization {
    pub action: String,
    /// An ARN, or `*` for an action that names no resource.
    pub resource: String,
    /// The condition keys that depend on the request or on its resource.
    pub context: BTreeMap<String, String>,
}

/// The parameter that names a resource of EC2, and the type of that in an ARN.
const EC2_RESOURCES: [(&str, &str); 8] = [
    ("InstanceId.1", "instance"),
    ("InstanceId", "instance"),
    ("VolumeId", "volume"),
    ("LaunchTemplateId", "launch-template"),
    ("NetworkInterfaceId", "network-interface"),
    ("GroupId", "security-group"),
    ("VpcEndpointId.1", "vpc-endpoint"),
    ("VpcId", "vpc"),
];

pub(super) fn of(
    call: &Call,
    action: &str,
    account: &Account,
    aws: &FakeAws,
) -> Vec<Authorization> {
    let resource = as_the_template_names_it(resource(call, action), account, aws);
    let tags = tags_of(last_segment(&resource), account, aws);
    let mut context = BTreeMap::from_iter(
        tags.into_iter().map(|(key, value)| (format!("aws:ResourceTag/{key}"), value)),
    );
    context.extend(
        call.params.text("AWSServiceName").map(|it| ("iam:AWSServiceName".into(), it.into())),
    );
    let asked = Authorization { action: format!("{}:{action}", call.service), resource, context };

    let mut all = Vec::new();
    if call.service == "fis" && call.json["tags"].is_object() {
        all.push(Authorization { action: "fis:TagResource".into(), ..asked.clone() });
    }
    all.extend(call.json["roleArn"].as_str().map(|role| Authorization {
        action: "iam:PassRole".into(),
        resource: role.into(),
        context: [("iam:PassedToService".into(), format!("{}.amazonaws.com", call.service))].into(),
    }));
    all.push(asked);
    all
}

fn resource(call: &Call, action: &str) -> String {
    let (service, param) = (call.service.as_str(), |name| call.params.text(name));
    let field = |name| call.json[name].as_str();
    let named = |kind: &str, name: Option<&str>| Some(format!("{kind}/{}", name?));
    let name = match (service, action) {
        ("cloudformation", _) => {
            param("StackName").map(|stack| match stack.split_once(":stack/") {
                Some((_, with_id)) => format!("stack/{with_id}"),
                None => format!("stack/{stack}/id"),
            })
        }
        ("ec2", _) if action.starts_with("Describe") && !action.ends_with("Attribute") => None,
        ("ec2", _) => EC2_RESOURCES.iter().find_map(|(key, kind)| named(kind, param(key))),
        ("eks", "DescribeCluster") => named("cluster", Some(&call.segment(1))),
        ("eks", "DescribeAccessEntry") => Some(format!(
            "access-entry/{}/role/{ACCOUNT_ID}/{}/id",
            call.segment(1),
            last_segment(&call.segment(3))
        )),
        ("fis", "CreateExperimentTemplate") => named("experiment-template", Some("new")),
        ("fis", "DeleteExperimentTemplate") => named("experiment-template", Some(&call.segment(1))),
        ("fis", "StartExperiment") => named("experiment", Some("new")),
        ("fis", "GetExperiment" | "StopExperiment") => named("experiment", Some(&call.segment(1))),
        ("iam", "CreateServiceLinkedRole") => {
            param("AWSServiceName").map(|it| format!("role/aws-service-role/{it}/new"))
        }
        ("iam", _) => named("instance-profile", param("InstanceProfileName"))
            .or(named("role", param("RoleName"))),
        ("kms", _) => named("key", field("KeyId").map(last_segment)),
        ("servicequotas", "GetServiceQuota") => {
            named(field("ServiceCode").unwrap_or_default(), field("QuotaCode"))
        }
        ("sqs", _) => field("QueueUrl").map(|url| last_segment(url).to_owned()),
        _ => None,
    };
    let region = if service == "iam" { "" } else { REGION };
    name.map_or("*".into(), |name| format!("arn:aws:{service}:{region}:{ACCOUNT_ID}:{name}"))
}

/// Every stack passes the fake AWS's one role and queue off as its own.
fn as_the_template_names_it(resource: String, account: &Account, aws: &FakeAws) -> String {
    let (role, queue) = (aws.settings().node_role(), aws.queue_name());
    let Some(stack) = account.lock().stacks.last().map(|it| it.name.clone()) else {
        return resource;
    };
    match (resource.strip_suffix(&role), resource.strip_suffix(&format!(":{queue}"))) {
        (Some(start), _) => format!("{start}{stack}-node"),
        (_, Some(start)) => format!("{start}:{stack}"),
        _ => resource,
    }
}

fn tags_of(id: &str, account: &Account, aws: &FakeAws) -> Tags {
    if let Some(instance) = aws.instances().into_iter().find(|it| it.id.0 == id) {
        return instance.tags.clone();
    }
    let state = account.lock();
    let of_resource = state.resources.get(id).map(|it| it.tags.clone());
    of_resource.or_else(|| state.experiments.tags_of(id)).unwrap_or_default()
}
