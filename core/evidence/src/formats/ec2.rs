//! The output of `aws ec2 describe-instances`.

use plumbline_history::{CapacityType, Instance, InstanceId, InstanceState, Offering};
use serde_json::{Value, json};

use super::{Reader, Taken, pattern};
use crate::{
    input::Line, objects::Lenient, parsed::ListedInstance, redaction::distinct_provider_id, time,
};

/// Other tags are their owner's business, and can hold anything.
const KEPT_TAGS: [&str; 4] = ["karpenter.", "kubernetes.io/cluster/", "eks:", "aws:eks:"];

pub fn instance(value: &Value) -> Option<ListedInstance> {
    let id = distinct_provider_id(value["InstanceId"].as_str()?)?;
    let state = value["State"]["Name"].as_str().or(value["State"].as_str())?;
    let tags = value["Tags"].items().iter().filter_map(|tag| {
        let key = tag["Key"].text()?;
        let is_kept = KEPT_TAGS.iter().any(|start| key.starts_with(start));
        is_kept.then(|| (key, tag["Value"].text_or_empty()))
    });
    let instance = Instance {
        id: InstanceId(id.to_owned()),
        state: InstanceState::named(state)?,
        state_reason: value["StateReason"]["Code"].text(),
        offering: Offering {
            instance_type: value["InstanceType"].text_or_empty(),
            zone: value["Placement"]["AvailabilityZone"].text_or_empty(),
            capacity_type: match value["InstanceLifecycle"] == "spot" {
                true => CapacityType::Spot,
                false => CapacityType::OnDemand,
            },
        },
        image: value["ImageId"].text_or_empty(),
        launched: value["LaunchTime"].time(),
        private_dns_name: value["PrivateDnsName"].text(),
        tags: tags.collect(),
    };
    // As in `User initiated (2024-06-05 19:06:08 GMT)`.
    let changed = value["StateTransitionReason"].as_str().and_then(time::within);
    Some(ListedInstance { changed: changed.map(|time| time.at).or(instance.launched), instance })
}

impl Reader<'_, '_> {
    /// `--output text`, whose columns vary with the CLI's version, so cells are known by their look.
    pub(super) fn instance_text(&mut self, line: &Line) -> Taken {
        if !line.text.starts_with("INSTANCES") {
            return Ok(pattern!(r"^RESERVATIONS\s").is_match(&line.text));
        }
        let cell =
            |look: &regex::Regex| line.text.split_whitespace().find(|cell| look.is_match(cell));
        let mut value = json!({
            "InstanceId": cell(pattern!("^i-")),
            "ImageId": cell(pattern!("^ami-")),
            "InstanceLifecycle": cell(pattern!("^spot$")),
            "InstanceType": cell(pattern!(r"^[a-z][\w-]*\.\w+$")),
            "LaunchTime": cell(pattern!(r"^\d{4}-\d\d-\d\dT")),
            "PrivateDnsName": cell(pattern!(r"\.internal$")),
        });
        let mut tags = Vec::new();
        let detail = pattern!(r"^[A-Z0-9]{3,}\s");
        let is_detail = |line: &Line| {
            detail.is_match(&line.text) && !pattern!(r"^(?:INSTANCES|NAME)\s").is_match(&line.text)
        };
        while let Some(line) = self.lines.next_if(is_detail)? {
            match line.text.split_whitespace().collect::<Vec<_>>()[..] {
                ["STATE", _, name] => value["State"] = name.into(),
                ["PLACEMENT", zone, ..] => value["Placement"] = json!({ "AvailabilityZone": zone }),
                ["TAGS", key, tag] => tags.push(json!({ "Key": key, "Value": tag })),
                _ => {}
            }
        }
        value["Tags"] = tags.into();
        Ok(instance(&value).map(|listed| self.parsed.dump.add_instance(listed)).is_some())
    }
}
