use plumbline_history::{CapacityType, InstanceId, InstanceState};

use super::{Listing, Outcome, not_found, one, tag_items};
use crate::{
    ACCOUNT_ID,
    account::{Account, Host, Launch, StateReason, network::VPC_ID},
    wire::{ApiError, Params, Xml},
};

pub const NOT_FOUND: &str = "InvalidInstanceID.NotFound";

/// The instances that a call names, in any of the ways that EC2 has for it.
pub fn named_instances(params: &Params) -> Vec<InstanceId> {
    let tagged = params.texts("ResourceId").into_iter().filter(|id| id.starts_with("i-"));
    let ids = params.texts("InstanceId").into_iter().chain(params.text("InstanceId")).chain(tagged);
    ids.map(|id| InstanceId(id.into())).collect()
}

pub fn visible<'a>(account: &'a Account, id: &InstanceId) -> Result<&'a Host, ApiError> {
    let host = account.instances.get(id).filter(|host| host.is_visible());
    host.ok_or_else(|| not_found(NOT_FOUND, &id.0))
}

/// One unknown id fails the whole call.
fn targets(account: &Account, params: &Params) -> Result<Vec<InstanceId>, ApiError> {
    let ids = named_instances(params);
    ids.iter().try_for_each(|id| visible(account, id).map(drop))?;
    if ids.is_empty() { Err(ApiError::missing("an instance id")) } else { Ok(ids) }
}

pub fn terminate(account: &mut Account, params: &Params) -> Outcome {
    let changes = targets(account, params)?.into_iter().map(|id| {
        let previous = account.state_of(&id);
        account.terminate(&id, StateReason::USER);
        Xml::new()
            .text("instanceId", &id)
            .optional_child("previousState", previous.map(state_xml))
            .optional_child("currentState", account.state_of(&id).map(state_xml))
    });
    Ok(Xml::new().items("instancesSet", changes))
}

pub fn create_tags(account: &mut Account, params: &Params) -> Outcome {
    if let Some(id) = params.texts("ResourceId").into_iter().find(|id| !id.starts_with("i-")) {
        return Err(ApiError::unimplemented(format_args!("tagging {id}, which is no instance")));
    }
    let tags = params.tags("Tag");
    for id in targets(account, params)? {
        account.tag(&id, &tags);
    }
    Ok(Xml::new().text("return", true))
}

pub fn describe(account: &mut Account, params: &Params) -> Outcome {
    let listing = Listing::<Host> {
        set: "reservationSet",
        id: |it| it.instance.id.0.clone(),
        by_id: Some(("InstanceId", NOT_FOUND)),
        tags: Some(|it| &it.instance.tags),
        fields: &[
            ("instance-id", |it| one(&it.instance.id)),
            ("instance-state-name", |it| one(it.instance.state.name())),
            ("instance-type", |it| one(&it.instance.offering.instance_type)),
            ("availability-zone", |it| one(&it.instance.offering.zone)),
            ("private-dns-name", |it| it.instance.private_dns_name.iter().cloned().collect()),
            ("subnet-id", |it| one(&it.launch.subnet.id)),
            ("vpc-id", |_| one(VPC_ID)),
        ],
    };
    listing.answer(params, account.instances.iter().filter(|it| it.is_visible()), |host| {
        Xml::new()
            .text("reservationId", related_id("r", host))
            .text("ownerId", ACCOUNT_ID)
            .items("instancesSet", [instance_xml(host)])
    })
}

fn instance_xml(host: &Host) -> Xml {
    let (instance, Launch { template, subnet, image, .. }) = (&host.instance, &host.launch);
    let is_spot = instance.offering.capacity_type == CapacityType::Spot;
    let placement = Xml::new()
        .text("availabilityZone", subnet.zone.name)
        .text("availabilityZoneId", subnet.zone.id)
        .text("tenancy", template.tenancy.as_deref().unwrap_or("default"));
    let reason = host.state_reason.map(|StateReason { code, message }| {
        Xml::new().text("code", code).text("message", format_args!("{code}: {message}"))
    });
    let monitoring = if template.detailed_monitoring { "enabled" } else { "disabled" };
    let metadata = template.metadata_options.iter();
    let xml = Xml::new()
        .text("instanceId", &instance.id)
        .text("imageId", &image.id)
        .text("architecture", image.architecture.ec2_name())
        .text("instanceType", &instance.offering.instance_type)
        .child("instanceState", state_xml(instance.state))
        .optional_child("stateReason", reason)
        .time("launchTime", instance.launched.unwrap_or_default())
        .child("placement", placement)
        .optional("instanceLifecycle", is_spot.then_some("spot"))
        .optional("spotInstanceRequestId", is_spot.then(|| related_id("sir", host)))
        .child("monitoring", Xml::new().text("state", monitoring))
        .child("metadataOptions", metadata.fold(Xml::new(), |xml, (name, it)| xml.text(name, it)))
        .items("tagSet", tag_items(&instance.tags));
    if instance.state == InstanceState::Terminated { xml } else { with_attachments(xml, host) }
}

/// Adds what EC2 stops telling once an instance is terminated.
fn with_attachments(xml: Xml, host: &Host) -> Xml {
    let group = |(id, name): &(_, _)| Xml::new().text("groupId", id).text("groupName", name);
    let devices = host.launch.template.volumes.iter();
    let profile = host.profile_arn.as_ref().map(|arn| Xml::new().text("arn", arn));
    xml.text("vpcId", VPC_ID)
        .text("subnetId", &host.launch.subnet.id)
        .text("privateIpAddress", host.private_ip)
        .optional("ipAddress", host.public_ip())
        .optional("privateDnsName", host.instance.private_dns_name.as_ref())
        .items("groupSet", host.groups.iter().map(group))
        .items("blockDeviceMapping", devices.map(|it| Xml::new().text("deviceName", &it.device)))
        .optional_child("iamInstanceProfile", profile)
}

fn related_id(prefix: &str, host: &Host) -> String {
    host.instance.id.0.replacen('i', prefix, 1)
}

pub fn state_xml(state: InstanceState) -> Xml {
    let code = match state {
        InstanceState::Pending => 0,
        InstanceState::Running => 16,
        InstanceState::ShuttingDown => 32,
        InstanceState::Terminated => 48,
        InstanceState::Stopping => 64,
        InstanceState::Stopped => 80,
    };
    Xml::new().text("code", code).text("name", state.name())
}
