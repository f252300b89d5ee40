//! Reads a `CreateFleet` request into the pools that it would accept, best first.

use std::collections::BTreeSet;

use plumbline_history::{CapacityType, Offering};

use super::{describe::not_found, firewalls, images, specified_tags, subnets, templates};
use crate::{
    account::{Account, Launch, Tags, Template, TemplateData},
    wire::{ApiError, Params, Xml},
};

pub const PARAMETERS: &str = "Type LaunchTemplateConfigs TargetCapacitySpecification SpotOptions \
                              OnDemandOptions TagSpecification ClientToken Context";
const MAX_INSTANCES: u32 = 10_000;

pub struct FleetRequest {
    pub count: u32,
    pub capacity_type: CapacityType,
    pub candidates: Vec<Candidate>,
}

/// One override of the request.
pub struct Candidate {
    /// The error is why EC2 could never launch it.
    pub launch: Result<Launch, ApiError>,
    /// The `launchTemplateAndOverrides` by which the reply refers to it.
    pub echo: Xml,
    priority: f64,
}

impl FleetRequest {
    pub fn read(account: &Account, params: &Params) -> Result<Self, ApiError> {
        if params.text("Type") != Some("instant") {
            return Err(ApiError::unimplemented("fleets of any type but instant"));
        }
        let capacity_type = capacity_type(params)?;
        let tags = specified_tags(params, "instance");
        let mut candidates = Vec::new();
        for config in params.list("LaunchTemplateConfigs") {
            let template = template(account, config.at("LaunchTemplateSpecification"))?;
            for overrides in config.list("Overrides") {
                candidates.push(Candidate::read(
                    account,
                    template,
                    overrides,
                    capacity_type,
                    &tags,
                )?);
            }
        }
        if candidates.is_empty() {
            return Err(ApiError::unimplemented("a fleet without overrides"));
        }
        rank(&mut candidates, follows_priority(params, capacity_type)?);
        Ok(Self { count: count(params)?, capacity_type, candidates })
    }
}

/// What a call would accept, read leniently so that a refused call has its record too.
pub fn acceptable_offerings(account: &Account, params: &Params) -> Vec<Offering> {
    let Ok(capacity_type) = capacity_type(params) else { return Vec::new() };
    let configs = params.list("LaunchTemplateConfigs").into_iter();
    let offerings = configs.flat_map(|config| config.list("Overrides")).filter_map(|overrides| {
        let zone = account.network.subnet(overrides.text("SubnetId")?)?.zone.name.into();
        Some(Offering {
            instance_type: overrides.text("InstanceType")?.into(),
            zone,
            capacity_type,
        })
    });
    offerings.collect::<BTreeSet<_>>().into_iter().collect()
}

pub fn template<'a>(account: &'a Account, named: &Params) -> Result<&'a Template, ApiError> {
    let template = templates::named(account, named)?;
    match named.text("Version") {
        None | Some("1" | "$Latest" | "$Default") => Ok(template),
        Some(version) => Err(not_found("InvalidLaunchTemplateId.VersionNotFound", version)),
    }
}

/// Checks what a template refers to, which EC2 does only at a launch.
pub fn check_references(account: &Account, template: &TemplateData) -> Result<(), ApiError> {
    let profiles = &account.identities.profiles;
    if let Some(name) = template.profile.as_ref().filter(|name| !profiles.contains_key(*name)) {
        let mut error = ApiError::invalid("iamInstanceProfile.name", name);
        error.message += ". Invalid IAM Instance Profile name";
        return Err(error);
    }
    match template.group_ids.iter().find(|id| account.network.group(id).is_none()) {
        Some(id) => Err(not_found(firewalls::GROUP_NOT_FOUND, id)),
        None => Ok(()),
    }
}

fn capacity_type(params: &Params) -> Result<CapacityType, ApiError> {
    match params.required("TargetCapacitySpecification.DefaultTargetCapacityType")? {
        "on-demand" => Ok(CapacityType::OnDemand),
        "spot" => Ok(CapacityType::Spot),
        other => Err(ApiError::unimplemented(format_args!("the capacity type {other}"))),
    }
}

fn count(params: &Params) -> Result<u32, ApiError> {
    const TOTAL: &str = "TotalTargetCapacity";
    let target = params.at("TargetCapacitySpecification");
    target.allow_only(&[TOTAL, "DefaultTargetCapacityType"])?;
    match target.number(TOTAL)? {
        Some(count @ 1..=MAX_INSTANCES) => Ok(count),
        _ => Err(ApiError::invalid(TOTAL, target.required(TOTAL)?)),
    }
}

/// All pools are equally deep here, so a strategy that weighs capacity is left with the price.
fn follows_priority(params: &Params, capacity_type: CapacityType) -> Result<bool, ApiError> {
    let options = params.at(match capacity_type {
        CapacityType::OnDemand => "OnDemandOptions",
        CapacityType::Spot => "SpotOptions",
    });
    options.allow_only(&["AllocationStrategy"])?;
    match options.text("AllocationStrategy") {
        None | Some("lowest-price" | "price-capacity-optimized" | "capacity-optimized") => {
            Ok(false)
        }
        Some("prioritized" | "capacity-optimized-prioritized") => Ok(true),
        Some(other) => Err(ApiError::unimplemented(format_args!("the strategy {other}"))),
    }
}

/// Ties go by name, so that the order of the overrides does not make two runs differ.
fn rank(candidates: &mut [Candidate], follows_priority: bool) {
    let cost = |candidate: &Candidate| {
        let launch = candidate.launch.as_ref().ok();
        let price = launch.map(|it| it.instance_type.price(it.capacity_type, it.subnet.zone));
        (if follows_priority { candidate.priority } else { 0.0 }, price.unwrap_or(0.0))
    };
    candidates.sort_by_cached_key(|candidate| candidate.launch.as_ref().ok().map(Launch::offering));
    candidates.sort_by(|a, b| {
        let (a, b) = (cost(a), cost(b));
        a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1))
    });
}

impl Candidate {
    fn read(
        account: &Account,
        template: &Template,
        overrides: &Params,
        capacity_type: CapacityType,
        fleet_tags: &Tags,
    ) -> Result<Self, ApiError> {
        let known = ["InstanceType", "SubnetId", "AvailabilityZone", "ImageId", "Priority"];
        overrides.allow_only(&known)?;
        let (Some(type_name), Some(subnet_id)) =
            (overrides.text("InstanceType"), overrides.text("SubnetId"))
        else {
            return Err(ApiError::unimplemented("an override without a type and a subnet"));
        };
        let data = &template.data;
        let image_id = overrides.text("ImageId").or(data.image_id.as_deref());
        let image_id = image_id.ok_or_else(|| ApiError::missing("ImageId"))?;
        let subnet = account.network.subnet(subnet_id);

        let launch = check_references(account, data).and_then(|()| {
            let image = account.images.get(image_id);
            let unknown_type = || ApiError::invalid("InstanceType", type_name);
            let mut tags = data.instance_tags.clone();
            tags.extend(fleet_tags.clone());
            tags.insert("aws:ec2launchtemplate:id".into(), template.id.clone());
            check_architecture(Launch {
                template: data.clone(),
                image: image.ok_or_else(|| not_found(images::NOT_FOUND, image_id))?.clone(),
                instance_type: account
                    .settings
                    .instance_range
                    .named(type_name)
                    .ok_or_else(unknown_type)?,
                subnet: subnet
                    .ok_or_else(|| not_found(subnets::SUBNET_NOT_FOUND, subnet_id))?
                    .clone(),
                capacity_type,
                tags,
            })
            .and_then(check_offering)
        });
        let specification = Xml::new().text("launchTemplateId", &template.id).text("version", 1);
        let echoed = Xml::new()
            .text("instanceType", type_name)
            .text("subnetId", subnet_id)
            .optional("availabilityZone", subnet.map(|subnet| subnet.zone.name))
            .text("imageId", image_id);
        Ok(Self {
            launch,
            echo: Xml::new()
                .child("launchTemplateSpecification", specification)
                .child("overrides", echoed),
            priority: overrides.number("Priority")?.unwrap_or(f64::MAX),
        })
    }
}

fn check_architecture(launch: Launch) -> Result<Launch, ApiError> {
    let (of_type, of_image) = (launch.instance_type.architecture, launch.image.architecture);
    if of_type == of_image {
        return Ok(launch);
    }
    let message = format!(
        "The architecture '{}' of the instance type does not match the architecture '{}' of the AMI",
        of_type.ec2_name(),
        of_image.ec2_name()
    );
    Err(ApiError::new("InvalidParameterValue", message))
}

fn check_offering(launch: Launch) -> Result<Launch, ApiError> {
    if launch.instance_type.is_sold(launch.capacity_type, launch.subnet.zone) {
        return Ok(launch);
    }
    let Offering { instance_type, zone, capacity_type } = launch.offering();
    let message = format!("{instance_type} is not sold as {} in {zone}", capacity_type.name());
    Err(ApiError::new("InvalidFleetConfiguration", message))
}
