use std::sync::Arc;

use jiff::Timestamp;

use super::Tags;

/// A launch template, which only ever has one version.
pub struct Template {
    pub id: String,
    pub name: String,
    pub created: Timestamp,
    pub tags: Tags,
    pub data: Arc<TemplateData>,
}

/// What a launch template says about its instances.
#[derive(Default)]
pub struct TemplateData {
    pub image_id: Option<String>,
    pub user_data: Vec<u8>,
    pub profile: Option<String>,
    pub group_ids: Vec<String>,
    /// Absent to follow the subnet.
    pub public_ip: Option<bool>,
    pub volumes: Vec<Volume>,
    pub detailed_monitoring: bool,
    pub tenancy: Option<String>,
    /// Values by the names that `DescribeInstances` gives them.
    pub metadata_options: Vec<(&'static str, String)>,
    pub instance_tags: Tags,
}

pub struct Volume {
    pub device: String,
    pub size_gib: Option<u64>,
    pub kms_key: Option<String>,
}
