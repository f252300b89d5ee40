use base64::prelude::{BASE64_STANDARD, Engine};

use super::{Listing, Outcome, not_found, one, specified_tags, tag_items};
use crate::{
    account::{Account, Template, TemplateData, Volume, random_id},
    wire::{ApiError, Params, Xml},
};

const ID_NOT_FOUND: &str = "InvalidLaunchTemplateId.NotFound";
const MAX_USER_DATA_BYTES: usize = 16384;

pub fn create(account: &mut Account, params: &Params) -> Outcome {
    let name = params.required("LaunchTemplateName")?;
    if account.templates.contains_key(name) {
        let code = "InvalidLaunchTemplateName.AlreadyExistsException";
        return Err(ApiError::new(code, "Launch template name already in use."));
    }
    // What a user's class asks of the hardware bears on no fake instance.
    if account.mirror.is_none() {
        check_is_modelled(params.at("LaunchTemplateData"))?;
    }
    let template = Template {
        id: random_id("lt"),
        name: name.into(),
        created: account.now(),
        tags: specified_tags(params, "launch-template"),
        data: template_data(params.at("LaunchTemplateData"))?.into(),
    };
    let reply = Xml::new().child("launchTemplate", template_xml(&template));
    account.templates.insert(name.into(), template);
    Ok(reply)
}

pub fn delete(account: &mut Account, params: &Params) -> Outcome {
    let template = named(account, params)?;
    let (name, xml) = (template.name.clone(), template_xml(template));
    account.templates.remove(&name);
    Ok(Xml::new().child("launchTemplate", xml))
}

pub fn describe(account: &mut Account, params: &Params) -> Outcome {
    let listing = Listing::<Template> {
        set: "launchTemplates",
        id: |it| it.id.clone(),
        by_id: Some(("LaunchTemplateId", ID_NOT_FOUND)),
        tags: Some(|it| &it.tags),
        fields: &[("launch-template-name", |it| one(&it.name))],
    };
    let names = params.texts("LaunchTemplateName");
    names.iter().try_for_each(|name| by_name(account, name).map(drop))?;
    let all = account.templates.values();
    let asked = all.filter(|it| names.is_empty() || names.contains(&it.name.as_str()));
    listing.answer(params, asked, template_xml)
}

/// The template that `LaunchTemplateName` or `LaunchTemplateId` names.
pub fn named<'a>(account: &'a Account, params: &Params) -> Result<&'a Template, ApiError> {
    let Some(id) = params.text("LaunchTemplateId") else {
        return by_name(account, params.required("LaunchTemplateName")?);
    };
    account.templates.values().find(|it| it.id == id).ok_or_else(|| not_found(ID_NOT_FOUND, id))
}

fn by_name<'a>(account: &'a Account, name: &str) -> Result<&'a Template, ApiError> {
    account.templates.get(name).ok_or_else(|| {
        let message = format!("The specified launch template, with name {name}, does not exist.");
        ApiError::new("InvalidLaunchTemplateName.NotFoundException", message)
    })
}

fn template_xml(template: &Template) -> Xml {
    Xml::new()
        .text("launchTemplateId", &template.id)
        .text("launchTemplateName", &template.name)
        .time("createTime", template.created)
        .text("defaultVersionNumber", 1)
        .text("latestVersionNumber", 1)
        .items("tagSet", tag_items(&template.tags))
}

fn template_data(data: &Params) -> Result<TemplateData, ApiError> {
    let text = |path| data.text(path).map(str::to_owned);
    let interface = data.at("NetworkInterface.1");
    let group_ids = [data, interface].into_iter().flat_map(|it| it.texts("SecurityGroupId"));
    let metadata_options = [
        ("httpEndpoint", "MetadataOptions.HttpEndpoint"),
        ("httpProtocolIpv6", "MetadataOptions.HttpProtocolIpv6"),
        ("httpPutResponseHopLimit", "MetadataOptions.HttpPutResponseHopLimit"),
        ("httpTokens", "MetadataOptions.HttpTokens"),
    ];
    Ok(TemplateData {
        image_id: text("ImageId"),
        user_data: user_data(data.text("UserData").unwrap_or_default())?,
        profile: text("IamInstanceProfile.Name"),
        group_ids: group_ids.map(str::to_owned).collect(),
        public_ip: interface.number("AssociatePublicIpAddress")?,
        volumes: data
            .list("BlockDeviceMapping")
            .into_iter()
            .map(volume)
            .collect::<Result<_, _>>()?,
        detailed_monitoring: data.flag("Monitoring.Enabled"),
        tenancy: text("Placement.Tenancy"),
        metadata_options: (metadata_options.into_iter())
            .filter_map(|(name, path)| Some((name, text(path)?)))
            .collect(),
        instance_tags: specified_tags(data, "instance"),
    })
}

fn check_is_modelled(data: &Params) -> Result<(), ApiError> {
    data.allow_only(&[
        "BlockDeviceMapping",
        "CapacityReservationSpecification",
        "EnclaveOptions",
        "IamInstanceProfile",
        "ImageId",
        "MetadataOptions",
        "Monitoring",
        "NetworkInterface",
        "Placement",
        "SecurityGroupId",
        "TagSpecification",
        "UserData",
    ])?;
    data.at("CapacityReservationSpecification").allow_only(&["CapacityReservationPreference"])?;
    data.at("IamInstanceProfile").allow_only(&["Name"])?;
    data.at("Placement").allow_only(&["Tenancy"])?;
    if data.list("NetworkInterface").len() > 1 || data.has("NetworkInterface.1.SubnetId") {
        return Err(ApiError::unimplemented("network interfaces beyond one in the fleet's subnet"));
    }
    Ok(())
}

fn user_data(encoded: &str) -> Result<Vec<u8>, ApiError> {
    let malformed = |message: &str| ApiError::new("InvalidUserData.Malformed", message);
    let data = BASE64_STANDARD.decode(encoded);
    let data = data.map_err(|_| malformed("Invalid BASE64 encoding of user data."))?;
    if data.len() > MAX_USER_DATA_BYTES {
        return Err(malformed(&format!("User data is limited to {MAX_USER_DATA_BYTES} bytes.")));
    }
    Ok(data)
}

fn volume(mapping: &Params) -> Result<Volume, ApiError> {
    Ok(Volume {
        device: mapping.required("DeviceName")?.into(),
        size_gib: mapping.number("Ebs.VolumeSize")?,
        kms_key: mapping.text("Ebs.KmsKeyId").map(str::to_owned),
    })
}
