//! Stacks that are created and deleted in the background, one resource after another.

mod resources;
mod template;
mod work;

use std::{fmt::Display, sync::Arc};

use plumbline_fake_aws::{ACCOUNT_ID, FakeAws, REGION, wire::ApiError};

pub(crate) use self::{
    template::Template,
    work::{start_creation, start_deletion},
};
use crate::{
    account::random_id,
    tagged::{SECURITY_GROUP, SUBNETS, Tags},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
pub(crate) enum Status {
    CreateInProgress,
    CreateComplete,
    CreateFailed,
    RollbackInProgress,
    RollbackComplete,
    RollbackFailed,
    DeleteInProgress,
    DeleteComplete,
    DeleteFailed,
}

pub(crate) struct StackEvent {
    pub name: String,
    pub kind: String,
    pub status: Status,
    pub reason: Option<String>,
}

pub(crate) struct Stack {
    pub id: String,
    pub name: String,
    pub tags: Tags,
    pub status: Status,
    pub events: Vec<StackEvent>,
    template: Template,
    /// How many of the template's resources exist. Held by whatever works on the stack.
    built: Arc<tokio::sync::Mutex<usize>>,
    vpc: String,
}

impl Stack {
    pub fn new(name: &str, tags: Tags, template: Template) -> Self {
        let mut stack = Self {
            id: format!(
                "arn:aws:cloudformation:{REGION}:{ACCOUNT_ID}:stack/{name}/{}",
                random_id("id")
            ),
            name: name.to_owned(),
            tags,
            status: Status::CreateInProgress,
            events: Vec::new(),
            template,
            built: Arc::default(),
            vpc: random_id("vpc"),
        };
        stack.enter(Status::CreateInProgress, Some("User Initiated".into()));
        stack
    }

    pub fn exists(&self) -> bool {
        self.status != Status::DeleteComplete
    }

    pub fn enter(&mut self, status: Status, reason: Option<String>) {
        let (name, kind) = (self.name.clone(), "AWS::CloudFormation::Stack".into());
        self.status = status;
        self.events.push(StackEvent { name, kind, status, reason });
    }

    /// Only those that the template declares. They name what the fake AWS holds from its start.
    pub fn outputs(&self, aws: &FakeAws) -> Vec<(&'static str, String)> {
        let known = [
            ("SubnetIds", SUBNETS.join(",")),
            ("SecurityGroupId", SECURITY_GROUP.into()),
            ("NodeRoleName", aws.settings().node_role()),
            ("QueueName", aws.queue_name().into()),
            ("QueueUrl", queue_url(aws.queue_name())),
            ("WitnessQueueUrl", queue_url(&format!("{}-witness", self.name))),
            (
                "ExperimentRoleArn",
                format!("arn:aws:iam::{ACCOUNT_ID}:role/{}-experiments", self.name),
            ),
        ];
        let is_complete = self.status == Status::CreateComplete;
        known.into_iter().filter(|(key, _)| is_complete && self.template.has_output(key)).collect()
    }
}

pub(crate) fn queue_url(name: &str) -> String {
    format!("https://sqs.fake.invalid/{ACCOUNT_ID}/{name}")
}

pub(crate) fn invalid(message: impl Display) -> ApiError {
    ApiError::new("ValidationError", message)
}
