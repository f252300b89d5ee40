use anyhow::Result;
use jiff::Timestamp;
use plumbline_history::{InstanceId, InstanceState};
use serde::Deserialize;

use super::{
    client::{Aws, Items, ignore_error},
    form::Form,
};
use crate::model::Labels;

const NOT_FOUND: &str = "InvalidInstanceID.NotFound";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Reservation {
    instances_set: Items<Instance>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Instance {
    #[serde(rename = "instanceId")]
    pub id: InstanceId,
    pub launch_time: Timestamp,
    instance_state: State,
}

#[derive(Deserialize)]
struct State {
    name: String,
}

impl Instance {
    pub fn is_shutting_down(&self) -> bool {
        self.instance_state.name == InstanceState::ShuttingDown.name()
    }
}

impl Aws {
    /// `None` once it is terminated, or if EC2 does not know it.
    pub async fn instance(&self, id: &InstanceId) -> Result<Option<Instance>> {
        let found = self.unterminated(Form::of("InstanceId.1", id)).await;
        Ok(ignore_error(found, NOT_FOUND)?.and_then(|mut found| found.pop()))
    }

    /// Those that are not terminated.
    pub async fn instances_tagged(&self, tags: &Labels) -> Result<Vec<Instance>> {
        self.unterminated(Form::default().tag_filters(tags)).await
    }

    pub async fn terminate(&self, id: &InstanceId) -> Result<()> {
        let answer = self.ec2("TerminateInstances", Form::of("InstanceId.1", id)).await;
        ignore_error(answer, NOT_FOUND).map(drop)
    }

    pub async fn tag(&self, id: &InstanceId, tags: &Labels) -> Result<()> {
        self.ec2("CreateTags", Form::of("ResourceId.1", id).tags("Tag", tags)).await.map(drop)
    }

    async fn unterminated(&self, form: Form) -> Result<Vec<Instance>> {
        let states = InstanceState::ALL.into_iter().filter(|it| *it != InstanceState::Terminated);
        let form = form.filter("instance-state-name", states.map(InstanceState::name));
        let reservations: Vec<Reservation> = self.describe("DescribeInstances", form).await?;
        Ok(reservations.into_iter().flat_map(|it| it.instances_set.item).collect())
    }
}
