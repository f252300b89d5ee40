use std::time::Duration;

use md5::{Digest, Md5};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{json_input, unknown_action};
use crate::{
    ACCOUNT_ID,
    account::Account,
    wire::{Answer, ApiError, Call},
};

const MAX_WAIT_SECONDS: u64 = 20;
const MAX_VISIBILITY_SECONDS: u64 = 12 * 3600;

/// The members of all four actions.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Input {
    queue_name: String,
    queue_url: String,
    message_body: String,
    receipt_handle: String,
    max_number_of_messages: Option<u64>,
    visibility_timeout: Option<u64>,
    wait_time_seconds: u64,
}

/// How long the call is willing to wait for a message.
pub fn long_poll(call: &Call) -> Option<Duration> {
    let input: Input = (call.action == "ReceiveMessage").then(|| call.input().ok())??;
    let seconds = Some(input.wait_time_seconds).filter(|wait| *wait <= MAX_WAIT_SECONDS);
    seconds.map(Duration::from_secs)
}

pub fn answer(account: &mut Account, call: &Call) -> Answer {
    type Handler = fn(&mut Account, Input) -> Result<Value, ApiError>;
    let (handler, known): (Handler, &[&str]) = match call.action.as_str() {
        "GetQueueUrl" => (queue_url, &["QueueName"]),
        "SendMessage" => (send, &["QueueUrl", "MessageBody"]),
        "DeleteMessage" => (delete, &["QueueUrl", "ReceiptHandle"]),
        "ReceiveMessage" => (
            receive,
            &[
                "QueueUrl",
                "MaxNumberOfMessages",
                "VisibilityTimeout",
                "WaitTimeSeconds",
                "AttributeNames",
                "MessageAttributeNames",
                "MessageSystemAttributeNames",
            ],
        ),
        _ => return Err(unknown_action(call)),
    };
    let input: Input = json_input(call, known)?;
    let name = input.queue_url.rsplit_once('/').map_or(&*input.queue_name, |(_, name)| name);
    if name != account.settings.cluster_name {
        return Err(ApiError::new("QueueDoesNotExist", "The specified queue does not exist."));
    }
    Ok(handler(account, input)?.into())
}

/// SDKs send every call to their own endpoint, and a name under `.invalid` can lead nowhere else.
fn queue_url(_: &mut Account, input: Input) -> Result<Value, ApiError> {
    Ok(json!({"QueueUrl": format!("https://sqs.fake.invalid/{ACCOUNT_ID}/{}", input.queue_name)}))
}

fn send(account: &mut Account, input: Input) -> Result<Value, ApiError> {
    if input.message_body.is_empty() {
        return Err(ApiError::missing("MessageBody"));
    }
    let checksum = checksum(&input.message_body);
    Ok(json!({"MessageId": account.send_message(input.message_body), "MD5OfMessageBody": checksum}))
}

fn receive(account: &mut Account, input: Input) -> Result<Value, ApiError> {
    let most = input.max_number_of_messages.unwrap_or(1);
    let hidden_for = input.visibility_timeout.unwrap_or(30);
    for (name, value, allowed) in [
        ("MaxNumberOfMessages", most, 1..=10),
        ("VisibilityTimeout", hidden_for, 0..=MAX_VISIBILITY_SECONDS),
        ("WaitTimeSeconds", input.wait_time_seconds, 0..=MAX_WAIT_SECONDS),
    ] {
        if !allowed.contains(&value) {
            return Err(ApiError::invalid(name, &value.to_string()));
        }
    }
    let deliveries = account.receive_messages(most as usize, Duration::from_secs(hidden_for));
    let messages = deliveries.into_iter().map(|delivery| {
        json!({
            "MessageId": delivery.id,
            "ReceiptHandle": delivery.receipt,
            "MD5OfBody": checksum(&delivery.body),
            "Body": delivery.body,
            "Attributes": {
                "SentTimestamp": delivery.sent_millisecond.to_string(),
                "ApproximateReceiveCount": delivery.count.to_string(),
            },
        })
    });
    Ok(json!({"Messages": messages.collect::<Vec<_>>()}))
}

fn delete(account: &mut Account, input: Input) -> Result<Value, ApiError> {
    let invalid = || ApiError::new("ReceiptHandleIsInvalid", "The receipt handle is not valid.");
    account.delete_message(&input.receipt_handle).ok_or_else(invalid)?;
    Ok(json!({}))
}

fn checksum(body: &str) -> String {
    hex::encode(Md5::digest(body))
}
