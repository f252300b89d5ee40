use super::{Listing, Outcome, one, tag_items};
use crate::{
    account::{Account, images::Image},
    wire::{Params, Xml},
};

pub const NOT_FOUND: &str = "InvalidAMIID.NotFound";
/// The account that publishes EKS images, which here owns them all.
const OWNER_ID: &str = "602401143452";
const OWNER_ALIAS: &str = "amazon";

pub fn describe(account: &mut Account, params: &Params) -> Outcome {
    let listing = Listing::<Image> {
        set: "imagesSet",
        id: |it| it.id.clone(),
        by_id: Some(("ImageId", NOT_FOUND)),
        tags: Some(|it| &it.tags),
        fields: &[
            ("image-id", |it| one(&it.id)),
            ("name", |it| one(&it.name)),
            ("architecture", |it| one(it.architecture.ec2_name())),
            ("state", |_| one("available")),
        ],
    };
    let owners = params.texts("Owner");
    let is_owned = owners.is_empty() || owners.contains(&OWNER_ID) || owners.contains(&OWNER_ALIAS);
    let with_deprecated = params.flag("IncludeDeprecated") || params.has("ImageId");
    let images = account.images.iter();
    let images = images.filter(|it| is_owned && (with_deprecated || it.deprecated.is_none()));
    listing.answer(params, images, |it| {
        Xml::new()
            .text("imageId", &it.id)
            .items("tagSet", tag_items(&it.tags))
            .text("name", &it.name)
            .text("imageState", "available")
            .text("architecture", it.architecture.ec2_name())
            .text("imageOwnerId", OWNER_ID)
            .text("imageOwnerAlias", OWNER_ALIAS)
            .text("rootDeviceName", "/dev/xvda")
            .text("rootDeviceType", "ebs")
            .time("creationDate", it.created)
            .optional("deprecationTime", it.deprecated.map(|time| format!("{time:.3}")))
    })
}
