//! The mirror queue, and the listing of queues. The fake AWS serves the controller's queue.

use std::collections::BTreeMap;

use jiff::Timestamp;
use plumbline_fake_aws::{
    ACCOUNT_ID, REGION,
    wire::{Answer, Call},
};
use plumbline_fixtures::messages::{self, Envelope};
use plumbline_history::Notice;
use serde_json::json;

use super::page;
use crate::{Kind, account::Account, stacks::queue_url};

/// Copies of what EventBridge sends to the controller's queue.
#[derive(Default)]
pub(crate) struct MirrorQueue {
    /// Bodies, by the order of their arrival.
    messages: BTreeMap<(Timestamp, String), String>,
    /// What the harness is sending straight to the controller, past EventBridge.
    sent_directly: Vec<Notice>,
}

impl MirrorQueue {
    pub fn copy(&mut self, id: &str, notice: &Notice, time: Timestamp) {
        if let Some(index) = self.sent_directly.iter().position(|direct| direct == notice) {
            self.sent_directly.remove(index);
            return;
        }
        let envelope = Envelope { id, account: ACCOUNT_ID, region: REGION, time };
        self.messages.insert((time, id.to_owned()), messages::body(notice, &envelope));
    }
}

pub fn answer(account: &Account, call: &Call) -> Option<Answer> {
    let text = |key: &str| call.json[key].as_str();
    let is_mirror = text("QueueUrl").is_some_and(|url| url.ends_with("-witness"));
    let mut state = account.lock();
    let reply = match call.action.as_str() {
        "ListQueues" => {
            let prefix = text("QueueNamePrefix").unwrap_or_default();
            let queues = state.resources.iter();
            let queues =
                queues.filter(|(name, it)| it.kind == Kind::Queue && name.starts_with(prefix));
            let (urls, next) = page(queues.map(|(name, _)| queue_url(name)), text("NextToken"));
            json!({"QueueUrls": urls, "NextToken": next})
        }
        "ReceiveMessage" if is_mirror => {
            let (batch, _) = page(&state.mirror.messages, None);
            let batch = batch.into_iter();
            let batch = batch
                .map(|((_, id), body)| json!({"MessageId": id, "ReceiptHandle": id, "Body": body}));
            json!({"Messages": batch.collect::<Vec<_>>()})
        }
        "DeleteMessage" if is_mirror => {
            state.mirror.messages.retain(|(_, id), _| Some(id.as_str()) != text("ReceiptHandle"));
            json!({})
        }
        "SendMessage" => {
            state.mirror.sent_directly.push(messages::notice(text("MessageBody")?));
            return None;
        }
        _ => return None,
    };
    Some(Ok(reply.into()))
}
