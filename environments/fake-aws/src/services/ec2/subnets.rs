use super::{
    Outcome,
    describe::{Listing, not_found, one},
    tag_items,
};
use crate::{
    account::{
        Account,
        network::{Subnet, VPC_ID, VPC_RANGE},
    },
    wire::{ApiError, Params, Xml},
};

pub const SUBNET_NOT_FOUND: &str = "InvalidSubnetID.NotFound";
const VPC_NOT_FOUND: &str = "InvalidVpcID.NotFound";

pub fn describe_subnets(account: &mut Account, params: &Params) -> Outcome {
    let listing = Listing::<Subnet> {
        set: "subnetSet",
        id: |it| it.id.clone(),
        by_id: Some(("SubnetId", SUBNET_NOT_FOUND)),
        tags: Some(|it| &it.tags),
        fields: &[
            ("subnet-id", |it| one(&it.id)),
            ("availability-zone", |it| one(it.zone.name)),
            ("vpc-id", |_| one(VPC_ID)),
        ],
    };
    listing.answer(params, account.network.subnets.iter().map(AsRef::as_ref), |it| {
        Xml::new()
            .text("subnetId", &it.id)
            .items("tagSet", tag_items(&it.tags))
            .text("vpcId", VPC_ID)
            .text("state", "available")
            .text("cidrBlock", it.range)
            .text("mapPublicIpOnLaunch", it.gives_public_ips)
            .text("availabilityZone", it.zone.name)
            .text("availabilityZoneId", it.zone.id)
            .text("availableIpAddressCount", account.instances.free_addresses(it))
    })
}

pub fn describe_vpcs(_: &mut Account, params: &Params) -> Outcome {
    let listing = Listing::<&str> {
        set: "vpcSet",
        id: ToString::to_string,
        by_id: Some(("VpcId", VPC_NOT_FOUND)),
        tags: None,
        fields: &[("vpc-id", |id| one(id))],
    };
    listing.answer(params, [&VPC_ID], |id| {
        Xml::new().text("vpcId", id).text("state", "available").text("cidrBlock", VPC_RANGE)
    })
}

pub fn vpc_attribute(_: &mut Account, params: &Params) -> Outcome {
    match (params.required("VpcId")?, params.required("Attribute")?) {
        (VPC_ID, name @ ("enableDnsSupport" | "enableDnsHostnames")) => {
            Ok(Xml::new().text("vpcId", VPC_ID).child(name, Xml::new().text("value", true)))
        }
        (VPC_ID, name) => Err(ApiError::unimplemented(format_args!("the attribute {name}"))),
        (id, _) => Err(not_found(VPC_NOT_FOUND, id)),
    }
}
