mod boot;
mod catalogue;
mod describe;
mod firewalls;
mod fleet;
mod fleet_request;
mod images;
mod instances;
mod routes;
mod selections;
mod status;
mod subnets;
mod templates;
mod vpc;

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

pub use describe::not_found;
use describe::{Listing, one};
pub use fleet_request::acceptable_offerings;
pub use instances::{named_instances, visible};

use super::{check_form, unknown_action};
use crate::{
    account::{Account, CachedReply, Tags},
    wire::{Answer, ApiError, Call, Params, Reply, Xml},
};

/// The error code with which EC2 says that a dry run would have succeeded.
pub const DRY_RUN_PASSED: &str = "DryRunOperation";

type Outcome = Result<Xml, ApiError>;
type Handler = fn(&mut Account, &Params) -> Outcome;

/// Each action's handler, and the parameters that it understands.
fn action(name: &str) -> Option<(Handler, &'static str)> {
    Some(match name {
        "CreateFleet" => (fleet::create, fleet_request::PARAMETERS),
        "CreateLaunchTemplate" => (
            templates::create,
            "LaunchTemplateName LaunchTemplateData TagSpecification ClientToken VersionDescription",
        ),
        "CreateTags" => (instances::create_tags, "ResourceId Tag"),
        "DeleteLaunchTemplate" => (templates::delete, "LaunchTemplateId LaunchTemplateName"),
        "DescribeInstanceAttribute" => (boot::attribute, "InstanceId Attribute"),
        "DescribeVpcAttribute" => (vpc::attribute, "VpcId Attribute"),
        "GetConsoleOutput" => (boot::console_output, "InstanceId Latest"),
        "GetEbsDefaultKmsKeyId" => (boot::default_key, ""),
        "GetEbsEncryptionByDefault" => (boot::encryption_by_default, ""),
        "TerminateInstances" => (instances::terminate, "InstanceId"),
        _ => return None,
    })
}

/// The same for actions that list resources, all of which also take filters and give pages.
fn listing(name: &str) -> Option<(Handler, &'static str)> {
    Some(match name {
        "DescribeDhcpOptions" => (vpc::describe_dhcp_options, "DhcpOptionsId"),
        "DescribeImages" => (images::describe, "ImageId Owner IncludeDeprecated"),
        "DescribeInstanceStatus" => (status::describe, "InstanceId IncludeAllInstances"),
        "DescribeInstanceTypeOfferings" => (catalogue::describe_offerings, "LocationType"),
        "DescribeInstanceTypes" => (catalogue::describe_types, "InstanceType"),
        "DescribeInstances" => (instances::describe, "InstanceId"),
        "DescribeInternetGateways" => (routes::describe_internet_gateways, "InternetGatewayId"),
        "DescribeLaunchTemplates" => (templates::describe, "LaunchTemplateId LaunchTemplateName"),
        "DescribeNatGateways" => (routes::describe_nat_gateways, "NatGatewayId"),
        "DescribeNetworkAcls" => (firewalls::describe_acls, "NetworkAclId"),
        "DescribeRouteTables" => (routes::describe_tables, "RouteTableId"),
        "DescribeSecurityGroupRules" => (firewalls::describe_rules, "SecurityGroupRuleId"),
        "DescribeSecurityGroups" => (firewalls::describe_groups, "GroupId"),
        "DescribeSpotPriceHistory" => {
            (catalogue::describe_spot_prices, "ProductDescription StartTime")
        }
        "DescribeSubnets" => (subnets::describe_subnets, "SubnetId"),
        "DescribeVpcEndpoints" => (routes::describe_endpoints, "VpcEndpointId"),
        "DescribeVpcs" => (vpc::describe, "VpcId"),
        _ => return None,
    })
}

pub fn answer(account: &mut Account, call: &Call) -> Answer {
    if call.action == "RunInstances" && call.is_dry_run() {
        fleet::check_run(account, &call.params)?;
        return Err(dry_run_passed());
    }
    let (handler, known) = match (action(&call.action), listing(&call.action)) {
        (Some((handler, known)), _) => (handler, known.to_owned()),
        (_, Some((handler, known))) => (handler, format!("{known} Filter MaxResults NextToken")),
        _ => return Err(unknown_action(call)),
    };
    // Other dry runs test only permission: Karpenter v1.3 to v1.6 make up a template for theirs.
    if call.is_dry_run() {
        return Err(dry_run_passed());
    }
    check_form(call, &known)?;
    if let Some(params) = selections::by_ids(account, call) {
        return Ok(handler(account, &params)?.into());
    }
    match call.params.text("ClientToken") {
        Some(token) => idempotently(account, call, token, handler),
        None => Ok(handler(account, &call.params)?.into()),
    }
}

fn dry_run_passed() -> ApiError {
    let message = "Request would have succeeded, but DryRun flag is set.";
    ApiError::new(DRY_RUN_PASSED, message).with_status(412)
}

/// Answers a repeated client token as it was first answered, and does nothing again.
fn idempotently(account: &mut Account, call: &Call, token: &str, handler: Handler) -> Answer {
    let key = format!("{} {token}", call.action);
    let request_hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(&call.params);
    if let Some(cached) = account.replies_by_token.get(&key) {
        if cached.request_hash != request_hash {
            let message = format!("The client token {token} was used with other parameters");
            return Err(ApiError::new("IdempotentParameterMismatch", message));
        }
        account.outbox.fleet = cached.fleet.clone();
        return Ok(cached.reply.clone());
    }
    let reply = Reply::from(handler(account, &call.params)?);
    let fleet = account.outbox.fleet.clone();
    account.replies_by_token.insert(key, CachedReply { request_hash, reply: reply.clone(), fleet });
    Ok(reply)
}

/// The tags that a request's `TagSpecification` gives to one type of resource.
fn specified_tags(params: &Params, resource_type: &str) -> Tags {
    let specifications = params.list("TagSpecification").into_iter();
    let own = specifications.filter(|it| it.text("ResourceType") == Some(resource_type));
    own.flat_map(|specification| specification.tags("Tag")).collect()
}

fn tag_items(tags: &Tags) -> impl Iterator<Item = Xml> {
    tags.iter().map(|(key, value)| Xml::new().text("key", key).text("value", value))
}
