//! The Fault Injection Service, for spot interruptions alone.

use std::collections::BTreeMap;

use plumbline_fake_aws::{
    FakeAws,
    wire::{Answer, ApiError, Call},
};
use plumbline_history::{Action, InstanceId};
use serde_json::{Value, json};

use super::{last_segment, not_found, page};
use crate::{
    Tags,
    account::{Account, random_id},
};

/// Both kinds are kept as they are described, by id.
#[derive(Default)]
pub(crate) struct Experiments {
    pub templates: BTreeMap<String, Value>,
    started: BTreeMap<String, Value>,
}

impl Experiments {
    pub fn tags_of(&self, id: &str) -> Option<Tags> {
        let described = self.templates.get(id).or(self.started.get(id))?;
        serde_json::from_value(described["tags"].clone()).ok()
    }
}

pub fn answer(account: &Account, aws: &FakeAws, call: &Call, action: &str) -> Answer {
    if action == "StartExperiment" {
        return start(account, aws, call);
    }
    let id = last_segment(&call.path);
    let list = |key: &str, all: &BTreeMap<String, Value>| {
        let (items, next) = page(all.values(), call.params.text("nextToken"));
        json!({key: items, "nextToken": next})
    };
    let Experiments { templates, started } = &mut account.lock().experiments;
    let reply = match action {
        "ListExperimentTemplates" => list("experimentTemplates", templates),
        "ListExperiments" => list("experiments", started),
        "CreateExperimentTemplate" => {
            target(&call.json)?;
            let (id, mut template) = (random_id("EXT"), call.json.clone());
            template["id"] = id.clone().into();
            json!({"experimentTemplate": templates.entry(id).or_insert(template)})
        }
        "DeleteExperimentTemplate" => {
            json!({"experimentTemplate": templates.remove(id).ok_or_else(|| not_found(id))?})
        }
        "GetExperiment" => json!({"experiment": started.get(id).ok_or_else(|| not_found(id))?}),
        "StopExperiment" => {
            let experiment = started.get_mut(id).ok_or_else(|| not_found(id))?;
            experiment["state"] = json!({"status": "stopped"});
            json!({"experiment": experiment})
        }
        _ => return Err(ApiError::unimplemented(action)),
    };
    Ok(reply.into())
}

fn start(account: &Account, aws: &FakeAws, call: &Call) -> Answer {
    let template_id = call.json["experimentTemplateId"].as_str().unwrap_or_default();
    let template = account.lock().experiments.templates.get(template_id).cloned();
    let instance = target(&template.ok_or_else(|| not_found(template_id))?)?;
    let state = match aws.perform(&Action::ReclaimSpot(instance)) {
        Ok(()) => json!({"status": "running"}),
        Err(error) => json!({"status": "failed", "reason": error.to_string()}),
    };
    let id = random_id("EXP");
    let experiment = json!({"id": id, "state": state, "tags": call.json["tags"]});
    account.lock().experiments.started.insert(id.clone(), experiment);
    Ok(json!({"experiment": {"id": id, "state": {"status": "initiating"}}}).into())
}

/// The instance that a template interrupts.
fn target(template: &Value) -> Result<InstanceId, ApiError> {
    let read = || {
        let action = template["actions"].as_object()?.values().next()?;
        let target = &template["targets"][action["targets"]["SpotInstances"].as_str()?];
        let is_valid = action["actionId"] == "aws:ec2:send-spot-instance-interruptions"
            && action["parameters"]["durationBeforeInterruption"].is_string()
            && target["resourceType"] == "aws:ec2:spot-instance"
            && template["roleArn"].as_str()?.starts_with("arn:");
        InstanceId::from_provider_id(target["resourceArns"][0].as_str()?).filter(|_| is_valid)
    };
    read().ok_or_else(|| ApiError::new("ValidationException", "This is no spot interruption"))
}
