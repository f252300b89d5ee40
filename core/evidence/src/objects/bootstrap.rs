//! How the instances of an EC2NodeClass, or of the AWSNodeTemplate before it, boot.

use plumbline_history::{Bootstrap, ClassImage};
use serde_json::Value;

use super::json::Lenient;

/// Nothing for another provider's class, or one that was pasted without its spec.
pub fn of(manifest: &Value) -> Option<Bootstrap> {
    let spec = &manifest["spec"];
    let is_template = manifest["kind"] == "AWSNodeTemplate" && spec.is_object();
    let mut bootstrap = Bootstrap::default();
    bootstrap.family = spec["amiFamily"].text().or(is_template.then(|| "AL2".into()));
    if bootstrap.family.is_none() && spec["amiSelectorTerms"].is_null() {
        return None;
    }
    let terms = || spec["amiSelectorTerms"].items().iter().chain([&spec["amiSelector"]]);
    bootstrap.images = manifest["status"]["amis"].items().iter().filter_map(image).collect();
    if bootstrap.images.is_empty() {
        bootstrap.images.extend(terms().filter_map(image));
    }
    bootstrap.images.dedup();
    bootstrap.has_user_data = spec["userData"].text().is_some();
    let mut devices = spec["blockDeviceMappings"].items().iter();
    bootstrap.has_kms_key = devices.any(|device| device["ebs"]["kmsKeyID"].is_string());
    bootstrap.refuses_public_address = spec["associatePublicIPAddress"] == false;
    Some(bootstrap)
}

fn image(term: &Value) -> Option<ClassImage> {
    let first = |keys: &[&str]| keys.iter().find_map(|key| term[key].text());
    let id = first(&["id", "aws::ids", "aws-ids"]);
    let name = first(&["name", "aws::name", "ssmParameter"]);
    (id.is_some() || name.is_some()).then_some(ClassImage { id, name })
}
