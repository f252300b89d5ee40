//! The VPC itself, and its DNS settings.

use super::{Listing, Outcome, not_found, one};
use crate::{
    Dns,
    account::{
        Account,
        network::{DHCP_OPTIONS_ID, VPC_ID, VPC_RANGE},
    },
    wire::{ApiError, Params, Xml},
};

const NOT_FOUND: &str = "InvalidVpcID.NotFound";

pub fn describe(_: &mut Account, params: &Params) -> Outcome {
    let listing = Listing::<&str> {
        set: "vpcSet",
        id: ToString::to_string,
        by_id: Some(("VpcId", NOT_FOUND)),
        tags: None,
        fields: &[("vpc-id", |id| one(id))],
    };
    listing.answer(params, [&VPC_ID], |id| {
        Xml::new()
            .text("vpcId", id)
            .text("state", "available")
            .text("cidrBlock", VPC_RANGE)
            .text("dhcpOptionsId", DHCP_OPTIONS_ID)
    })
}

pub fn attribute(account: &mut Account, params: &Params) -> Outcome {
    let (id, name) = (params.required("VpcId")?, params.required("Attribute")?);
    let off_in = match name {
        _ if id != VPC_ID => return Err(not_found(NOT_FOUND, id)),
        "enableDnsSupport" => Dns::NoResolver,
        "enableDnsHostnames" => Dns::NoHostnames,
        _ => return Err(ApiError::unimplemented(format_args!("the attribute {name}"))),
    };
    let value = Xml::new().text("value", account.settings.dns != off_in);
    Ok(Xml::new().text("vpcId", id).child(name, value))
}

pub fn describe_dhcp_options(account: &mut Account, params: &Params) -> Outcome {
    let listing = Listing::<&str> {
        set: "dhcpOptionsSet",
        id: ToString::to_string,
        by_id: Some(("DhcpOptionsId", "InvalidDhcpOptionID.NotFound")),
        tags: None,
        fields: &[],
    };
    listing.answer(params, [&DHCP_OPTIONS_ID], |id| {
        let option = |key: &str, value: &str| {
            Xml::new().text("key", key).items("valueSet", [Xml::new().text("value", value)])
        };
        let has_domain = account.settings.dns != Dns::NoDomainName;
        let domain = has_domain.then(|| option("domain-name", "ec2.internal"));
        let options =
            domain.into_iter().chain([option("domain-name-servers", "AmazonProvidedDNS")]);
        Xml::new().text("dhcpOptionsId", id).items("dhcpConfigurationSet", options)
    })
}
