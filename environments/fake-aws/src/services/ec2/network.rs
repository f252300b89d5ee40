use super::{
    Outcome,
    describe::{Listing, one},
};
use crate::{
    account::{
        Account,
        network::{SecurityGroup, Subnet, VPC_ID},
    },
    wire::{Params, Xml},
};

pub const SUBNET_NOT_FOUND: &str = "InvalidSubnetID.NotFound";
pub const GROUP_NOT_FOUND: &str = "InvalidGroup.NotFound";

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
    listing.answer_with_tags(params, account.network.subnets.iter().map(AsRef::as_ref), |it| {
        Xml::new()
            .text("subnetId", &it.id)
            .text("vpcId", VPC_ID)
            .text("state", "available")
            .text("cidrBlock", format_args!("{}/{}", it.first, it.prefix))
            .text("availabilityZone", it.zone.name)
            .text("availabilityZoneId", it.zone.id)
            .text("availableIpAddressCount", account.instances.free_addresses(it))
    })
}

pub fn describe_groups(account: &mut Account, params: &Params) -> Outcome {
    let listing = Listing::<SecurityGroup> {
        set: "securityGroupInfo",
        id: |it| it.id.clone(),
        by_id: Some(("GroupId", GROUP_NOT_FOUND)),
        tags: Some(|it| &it.tags),
        fields: &[
            ("group-id", |it| one(&it.id)),
            ("group-name", |it| one(&it.name)),
            ("vpc-id", |_| one(VPC_ID)),
        ],
    };
    listing.answer_with_tags(params, &account.network.groups, |it| {
        Xml::new().text("groupId", &it.id).text("groupName", &it.name).text("vpcId", VPC_ID)
    })
}
