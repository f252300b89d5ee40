//! The parts of EC2 that Karpenter never calls.

use plumbline_fake_aws::{
    FakeAws,
    wire::{Answer, ApiError, Call, Params, Xml},
};
use plumbline_history::{Action, InstanceId};
use wildmatch::WildMatch;

use super::{is_from_the_harness, page};
use crate::{Kind, TaggedResource, account::Account};

/// EKS puts no control plane in `use1-az3`, and the fake AWS offers nothing in the last zone.
const ZONES: [(&str, &str); 5] = [
    ("us-east-1a", "use1-az1"),
    ("us-east-1b", "use1-az2"),
    ("us-east-1c", "use1-az4"),
    ("us-east-1e", "use1-az3"),
    ("us-east-1f", "use1-az5"),
];

/// EC2's names for the calls and the replies for one kind of resource.
struct ResourceApi {
    kind: Kind,
    describe: &'static str,
    set: &'static str,
    id: &'static str,
    delete: &'static str,
    id_parameter: &'static str,
}

const fn api(
    kind: Kind,
    [describe, set, id, delete, id_parameter]: [&'static str; 5],
) -> ResourceApi {
    ResourceApi { kind, describe, set, id, delete, id_parameter }
}

#[rustfmt::skip]
const APIS: [ResourceApi; 5] = [
    api(Kind::Vpc, ["DescribeVpcs", "vpcSet", "vpcId", "DeleteVpc", "VpcId"]),
    api(Kind::Volume, ["DescribeVolumes", "volumeSet", "volumeId", "DeleteVolume", "VolumeId"]),
    api(Kind::NetworkInterface, [
        "DescribeNetworkInterfaces", "networkInterfaceSet", "networkInterfaceId",
        "DeleteNetworkInterface", "NetworkInterfaceId",
    ]),
    api(Kind::SecurityGroup, [
        "DescribeSecurityGroups", "securityGroupInfo", "groupId", "DeleteSecurityGroup", "GroupId",
    ]),
    api(Kind::VpcEndpoint, [
        "DescribeVpcEndpoints", "vpcEndpointSet", "vpcEndpointId",
        "DeleteVpcEndpoints", "VpcEndpointId.1",
    ]),
];

pub fn answer(account: &Account, aws: &FakeAws, call: &Call) -> Option<Answer> {
    // The controller's security group is the fake's own.
    if !is_from_the_harness(call) {
        return None;
    }
    let (action, params) = (call.action.as_str(), &call.params);
    let outcome = match action {
        "DescribeAvailabilityZones" => {
            let zones =
                ZONES.map(|(name, id)| Xml::new().text("zoneName", name).text("zoneId", id));
            Ok(Xml::new().items("availabilityZoneInfo", zones))
        }
        "StopInstances" => stop(aws, params),
        _ => match APIS.iter().find(|it| [it.describe, it.delete].contains(&action))? {
            api if api.describe == action => describe(account, api, params),
            api => delete(account, api, params),
        },
    };
    Some(outcome.map(Into::into))
}

fn stop(aws: &FakeAws, params: &Params) -> Result<Xml, ApiError> {
    let id = InstanceId(params.required("InstanceId.1")?.into());
    let stopped = aws.perform(&Action::StopInstance(id));
    stopped.map(|()| Xml::new()).map_err(|error| ApiError::new("IncorrectInstanceState", error))
}

fn describe(account: &Account, api: &ResourceApi, params: &Params) -> Result<Xml, ApiError> {
    let mut items = Vec::new();
    for (id, resource) in account.lock().resources.iter().filter(|(_, it)| it.kind == api.kind) {
        let verdicts = params.list("Filter").into_iter().map(|filter| passes(resource, filter));
        if verdicts.collect::<Result<Vec<_>, _>>()?.into_iter().all(|passed| passed) {
            let tags = resource
                .tags
                .iter()
                .map(|(key, value)| Xml::new().text("key", key).text("value", value));
            let item = Xml::new().text(api.id, id).optional("vpcId", resource.vpc.as_ref());
            items.push(
                item.text("status", "available").text("state", "available").items("tagSet", tags),
            );
        }
    }
    let (items, next) = page(items, params.text("NextToken"));
    Ok(Xml::new().items(api.set, items).optional("nextToken", next))
}

fn passes(resource: &TaggedResource, filter: &Params) -> Result<bool, ApiError> {
    let name = filter.required("Name")?;
    let values: Vec<_> = match (name, name.strip_prefix("tag:")) {
        (_, Some(key)) => resource.tags.get(key).into_iter().collect(),
        ("tag-key", _) => resource.tags.keys().collect(),
        ("vpc-id", _) => resource.vpc.iter().collect(),
        _ => return Err(ApiError::unimplemented(format_args!("the filter {name}"))),
    };
    let mut patterns = filter.texts("Value").into_iter().map(WildMatch::new);
    Ok(patterns.any(|pattern| values.iter().any(|value| pattern.matches(value))))
}

fn delete(account: &Account, api: &ResourceApi, params: &Params) -> Result<Xml, ApiError> {
    let id = params.required(api.id_parameter)?;
    match account.lock().resources.remove(id) {
        Some(_) => Ok(Xml::new().text("return", true)),
        None => Err(ApiError::new("InvalidID.NotFound", format!("{id} does not exist"))),
    }
}
