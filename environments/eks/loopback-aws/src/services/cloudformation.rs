use std::sync::Arc;

use plumbline_fake_aws::{
    FakeAws,
    wire::{Answer, ApiError, Call, Params, Xml},
};

use super::page;
use crate::{
    account::Account,
    stacks::{self, Stack, StackEvent, Status, Template, invalid},
};

type Outcome = Result<Xml, ApiError>;

pub fn answer(account: &Arc<Account>, aws: &FakeAws, call: &Call) -> Answer {
    let outcome = match call.action.as_str() {
        "CreateStack" => create(account, aws, &call.params),
        "DeleteStack" => delete(account, aws, &call.params),
        "DescribeStacks" => describe(account, aws, &call.params),
        "DescribeStackEvents" => describe_events(account, &call.params),
        action => Err(ApiError::unimplemented(action)),
    };
    outcome.map(Into::into)
}

fn create(account: &Arc<Account>, aws: &FakeAws, params: &Params) -> Outcome {
    let name = params.required("StackName")?;
    let template = Template::check(params)?;
    let mut state = account.lock();
    if find(&state.stacks, name).is_ok() {
        return Err(ApiError::new(
            "AlreadyExistsException",
            format!("Stack [{name}] already exists"),
        ));
    }
    let stack = Stack::new(name, params.tags("Tags"), template);
    let reply = Xml::new().text("StackId", &stack.id);
    stacks::start_creation(account, aws, state.stacks.len());
    state.stacks.push(stack);
    Ok(reply)
}

fn delete(account: &Arc<Account>, aws: &FakeAws, params: &Params) -> Outcome {
    params.allow_only(&["Action", "Version", "StackName"])?;
    let stacks = &mut account.lock().stacks;
    let Ok(index) = find(stacks, params.required("StackName")?) else { return Ok(Xml::new()) };
    match stacks[index].status {
        Status::RollbackInProgress => {
            return Err(invalid("Stack cannot be deleted while in status ROLLBACK_IN_PROGRESS"));
        }
        Status::DeleteInProgress | Status::DeleteComplete => {}
        _ => {
            stacks[index].enter(Status::DeleteInProgress, Some("User Initiated".into()));
            stacks::start_deletion(account, aws, index);
        }
    }
    Ok(Xml::new())
}

/// A deleted stack answers only to its id.
fn find(stacks: &[Stack], name: &str) -> Result<usize, ApiError> {
    let found = stacks.iter().position(|it| it.id == name || (it.name == name && it.exists()));
    found.ok_or_else(|| invalid(format!("Stack with id {name} does not exist")))
}

fn describe(account: &Account, aws: &FakeAws, params: &Params) -> Outcome {
    let stacks = &account.lock().stacks;
    let asked = match params.text("StackName") {
        Some(name) => vec![&stacks[find(stacks, name)?]],
        None => stacks.iter().filter(|stack| stack.exists()).collect(),
    };
    let (asked, next) = page(asked, params.text("NextToken"));
    let members = asked.into_iter().map(|stack| {
        let tags =
            stack.tags.iter().map(|(key, value)| Xml::new().text("Key", key).text("Value", value));
        let outputs = stack.outputs(aws).into_iter();
        let outputs = outputs
            .map(|(key, value)| Xml::new().text("OutputKey", key).text("OutputValue", value));
        Xml::new()
            .text("StackId", &stack.id)
            .text("StackName", &stack.name)
            .text("StackStatus", stack.status)
            .members("Tags", tags)
            .members("Outputs", outputs)
    });
    Ok(Xml::new().members("Stacks", members).optional("NextToken", next))
}

/// A token names the newest event of the next page, so that new events do not shift the pages.
fn describe_events(account: &Account, params: &Params) -> Outcome {
    let stacks = &account.lock().stacks;
    let events = &stacks[find(stacks, params.required("StackName")?)?].events;
    let end = params.number("NextToken")?.unwrap_or(events.len()).min(events.len());
    let (newest, more) = page(events[..end].iter().enumerate().rev(), None);
    let next = more.map(|_| end - newest.len());
    let members = newest.into_iter().map(|(id, StackEvent { name, kind, status, reason })| {
        Xml::new()
            .text("EventId", id)
            .text("LogicalResourceId", name)
            .text("ResourceType", kind)
            .text("ResourceStatus", status)
            .optional("ResourceStatusReason", reason.as_ref())
    });
    Ok(Xml::new().members("StackEvents", members).optional("NextToken", next))
}
