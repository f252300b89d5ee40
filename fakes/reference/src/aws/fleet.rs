//! Launching one instance.

use anyhow::{Result, bail};
use base64::{Engine, prelude::BASE64_STANDARD};
use plumbline_history::{CapacityType, InstanceId, Offering};
use serde::Deserialize;

use super::{
    client::{Aws, Items, ignore_error, read_xml},
    form::Form,
};
use crate::model::{Labels, digest};

const CAPACITY_ERRORS: &[&str] = &[
    "InsufficientInstanceCapacity",
    "MaxSpotInstanceCountExceeded",
    "VcpuLimitExceeded",
    "UnfulfillableCapacity",
    "Unsupported",
    "InsufficientFreeAddressesInSubnet",
    "MaxFleetCountExceeded",
    "ReservationCapacityExceeded",
];

#[derive(Hash)]
pub struct LaunchTemplate {
    pub image: String,
    pub user_data: String,
    pub instance_profile: String,
    pub security_groups: Vec<String>,
    pub tags: Labels,
}

pub struct Fleet {
    /// The same request under the same id yields the instance that it launched the first time.
    pub launch_id: String,
    pub template: LaunchTemplate,
    pub capacity_type: CapacityType,
    /// Each with the subnet to use.
    pub offerings: Vec<(Offering, String)>,
    pub tags: Labels,
}

#[derive(Clone, Debug)]
pub struct Launched {
    pub id: InstanceId,
    pub offering: Offering,
    pub image: String,
}

pub struct FleetOutcome {
    pub launched: Option<Launched>,
    pub without_capacity: Vec<Offering>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Answer {
    fleet_instance_set: Items<Entry>,
    error_set: Items<Entry>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Entry {
    instance_ids: Items<String>,
    error_code: String,
    error_message: String,
    launch_template_and_overrides: Choice,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Choice {
    overrides: Override,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Override {
    instance_type: String,
    availability_zone: String,
}

impl Entry {
    fn offering(&self, capacity_type: CapacityType) -> Offering {
        let Override { instance_type, availability_zone } =
            &self.launch_template_and_overrides.overrides;
        Offering {
            instance_type: instance_type.clone(),
            zone: availability_zone.clone(),
            capacity_type,
        }
    }
}

impl Aws {
    /// Fails unless an instance was launched or capacity alone was lacking.
    pub async fn create_fleet(&self, fleet: &Fleet) -> Result<FleetOutcome> {
        let template = self.ensure_launch_template(&fleet.template).await?;
        let form = fleet.form(&template);
        // EC2 refuses a token that comes back with other parameters.
        let token = digest(&(&fleet.launch_id, &form));
        let body = self.ec2("CreateFleet", form.with("ClientToken", token)).await?;
        let answer: Answer = read_xml("CreateFleet", &body)?;
        let launched = answer.fleet_instance_set.item.iter().find_map(|entry| {
            let id = InstanceId(entry.instance_ids.item.first()?.clone());
            Some(Launched {
                id,
                offering: entry.offering(fleet.capacity_type),
                image: fleet.template.image.clone(),
            })
        });
        let (lacking, others): (Vec<_>, Vec<_>) = (answer.error_set.item.iter())
            .partition(|entry| CAPACITY_ERRORS.contains(&entry.error_code.as_str()));
        if let (None, [error, ..]) = (&launched, &others[..]) {
            bail!("CreateFleet: {}: {}", error.error_code, error.error_message);
        }
        let without_capacity = lacking.iter().map(|it| it.offering(fleet.capacity_type)).collect();
        Ok(FleetOutcome { launched, without_capacity })
    }

    async fn ensure_launch_template(&self, template: &LaunchTemplate) -> Result<String> {
        let name = format!("karpenter.k8s.aws/{}", digest(template));
        let form = Form::of("LaunchTemplateName", &name)
            .with("LaunchTemplateData.ImageId", &template.image)
            .with("LaunchTemplateData.UserData", BASE64_STANDARD.encode(&template.user_data))
            .with("LaunchTemplateData.IamInstanceProfile.Name", &template.instance_profile)
            .list("LaunchTemplateData.SecurityGroupId", &template.security_groups)
            .tags_for("launch-template", &template.tags);
        ignore_error(self.ec2("CreateLaunchTemplate", form).await, "AlreadyExists")?;
        Ok(name)
    }
}

impl Fleet {
    fn form(&self, template: &str) -> Form {
        const CONFIG: &str = "LaunchTemplateConfigs.1";
        let form = Form::of("Type", "instant")
            .with("TargetCapacitySpecification.TotalTargetCapacity", 1)
            .with(
                "TargetCapacitySpecification.DefaultTargetCapacityType",
                self.capacity_type.name(),
            )
            .with(&format!("{CONFIG}.LaunchTemplateSpecification.LaunchTemplateName"), template)
            .with(&format!("{CONFIG}.LaunchTemplateSpecification.Version"), "$Latest")
            .tags_for("instance", &self.tags);
        (1..).zip(&self.offerings).fold(form, |form, (n, (offering, subnet))| {
            let key = |field| format!("{CONFIG}.Overrides.{n}.{field}");
            form.with(&key("InstanceType"), &offering.instance_type)
                .with(&key("AvailabilityZone"), &offering.zone)
                .with(&key("SubnetId"), subnet)
        })
    }
}
