//! Resources of which only the existence and the tags matter.

use std::collections::BTreeMap;

use plumbline_fake_aws::{
    FakeAws,
    wire::{ApiError, Call, Reply},
};

use crate::account::{Account, random_id};

pub type Tags = BTreeMap<String, String>;

/// What the fake AWS starts with, and so what every stack passes off as its own.
pub(crate) const SUBNETS: [&str; 3] =
    ["subnet-00000000000000011", "subnet-00000000000000012", "subnet-00000000000000013"];
pub(crate) const SECURITY_GROUP: &str = "sg-00000000000000001";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Instance,
    LaunchTemplate,
    InstanceProfile,
    Vpc,
    Volume,
    NetworkInterface,
    SecurityGroup,
    VpcEndpoint,
    Role,
    Queue,
}

#[derive(Clone, Debug)]
pub struct TaggedResource {
    pub kind: Kind,
    /// Absent for a random id.
    pub name: Option<String>,
    pub vpc: Option<String>,
    pub tags: Tags,
}

impl TaggedResource {
    pub fn new(kind: Kind) -> Self {
        Self { kind, name: None, vpc: None, tags: Tags::new() }
    }

    pub fn named(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    pub fn inside(self, vpc: &str) -> Self {
        Self { vpc: Some(vpc.to_owned()), ..self }
    }

    pub fn tagged(
        mut self,
        tags: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>,
    ) -> Self {
        self.tags.extend(tags.into_iter().map(|(key, value)| (key.into(), value.into())));
        self
    }
}

/// Gives its id or name.
pub(crate) fn create(
    aws: &FakeAws,
    account: &Account,
    resource: TaggedResource,
) -> Result<String, ApiError> {
    let prefix = match resource.kind {
        Kind::Vpc => "vpc",
        Kind::Volume => "vol",
        Kind::NetworkInterface => "eni",
        Kind::SecurityGroup => "sg",
        Kind::VpcEndpoint => "vpce",
        _ => "resource",
    };
    let name = resource.name.clone().unwrap_or_else(|| random_id(prefix));
    match resource.kind {
        Kind::Instance => return launch(aws, &resource.tags),
        Kind::LaunchTemplate => create_template(aws, &name, &resource.tags)?,
        Kind::InstanceProfile => create_profile(aws, &name, &resource.tags)?,
        _ => drop(account.lock().resources.insert(name.clone(), resource)),
    }
    Ok(name)
}

/// Calls the fake AWS, with `tags` as a list at `tags_at`, and gives the reply's XML.
fn call(
    aws: &FakeAws,
    action: &str,
    params: &[(&str, &str)],
    tags: Option<(&str, &Tags)>,
) -> Result<String, ApiError> {
    let mut pairs = Vec::new();
    if let Some((at, tags)) = tags {
        for (n, (key, value)) in (1..).zip(tags) {
            pairs.extend([(format!("{at}.{n}.Key"), key), (format!("{at}.{n}.Value"), value)]);
        }
    }
    let pairs = pairs.iter().map(|(name, value)| (name.as_str(), value.as_str()));
    let params: Vec<_> = pairs.chain(params.iter().copied()).collect();
    let service = if action.ends_with("InstanceProfile") { "iam" } else { "ec2" };
    match aws.call(&Call::form(service, action, &params))? {
        Reply::Xml(xml) => Ok(xml.to_string()),
        Reply::Json(json) => Ok(json.to_string()),
    }
}

/// The first id in a reply that starts with `prefix`.
fn id_in(reply: &str, prefix: &str) -> String {
    reply.split(['<', '>']).find(|text| text.starts_with(prefix)).unwrap_or_default().to_owned()
}

fn create_template(aws: &FakeAws, name: &str, tags: &Tags) -> Result<(), ApiError> {
    let images = call(
        aws,
        "DescribeImages",
        &[("Filter.1.Name", "architecture"), ("Filter.1.Value.1", "x86_64")],
        None,
    )?;
    let params = [
        ("LaunchTemplateName", name),
        ("LaunchTemplateData.ImageId", &id_in(&images, "ami-")),
        ("TagSpecification.1.ResourceType", "launch-template"),
    ];
    call(aws, "CreateLaunchTemplate", &params, Some(("TagSpecification.1.Tag", tags))).map(drop)
}

pub(crate) fn delete_template(aws: &FakeAws, name: &str) -> Result<(), ApiError> {
    call(aws, "DeleteLaunchTemplate", &[("LaunchTemplateName", name)], None).map(drop)
}

fn launch(aws: &FakeAws, tags: &Tags) -> Result<String, ApiError> {
    let template = random_id("temporary");
    create_template(aws, &template, &Tags::new())?;
    let params = [
        ("Type", "instant"),
        ("TargetCapacitySpecification.DefaultTargetCapacityType", "on-demand"),
        ("TargetCapacitySpecification.TotalTargetCapacity", "1"),
        ("LaunchTemplateConfigs.1.LaunchTemplateSpecification.LaunchTemplateName", &template),
        ("LaunchTemplateConfigs.1.Overrides.1.InstanceType", "m5.large"),
        ("LaunchTemplateConfigs.1.Overrides.1.SubnetId", SUBNETS[0]),
        ("TagSpecification.1.ResourceType", "instance"),
    ];
    let fleet = call(aws, "CreateFleet", &params, Some(("TagSpecification.1.Tag", tags)));
    delete_template(aws, &template)?;
    Ok(id_in(&fleet?, "i-"))
}

/// With the node role in it, which must come out before the profile can go.
fn create_profile(aws: &FakeAws, name: &str, tags: &Tags) -> Result<(), ApiError> {
    let named = ("InstanceProfileName", name);
    call(aws, "CreateInstanceProfile", &[named], Some(("Tags.member", tags)))?;
    let role = aws.settings().node_role();
    call(aws, "AddRoleToInstanceProfile", &[named, ("RoleName", &role)], None).map(drop)
}
