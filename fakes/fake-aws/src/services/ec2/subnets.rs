use super::{Listing, Outcome, one, tag_items};
use crate::{
    account::{
        Account,
        network::{Subnet, VPC_ID},
    },
    wire::{Params, Xml},
};

pub const SUBNET_NOT_FOUND: &str = "InvalidSubnetID.NotFound";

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
