//! One call from start to end: the fault that it triggers, its answer, and its record.

use std::time::Duration;

use jiff::Timestamp;
use plumbline_fault_board::TriggeredFault;
use plumbline_history::{CallOutcome, CloudCall, Event, Fault, FaultEffect};

use super::Server;
use crate::{
    FakeAws,
    account::Account,
    services::{self, ec2, sqs},
    wire::{Answer, ApiError, Call},
};

/// How often a long poll looks for a message that came back without an event, as after a timeout.
const QUEUE_RECHECK: Duration = Duration::from_millis(200);

impl Server {
    /// Gives `None` when the reply is to be lost. It is dropped if the caller goes away.
    pub(super) async fn exchange(&self, call: &Call) -> Option<Answer> {
        let sent = self.cloud.read().now();
        let fault = self.trigger(call);
        let effect = fault.as_ref().map(|fault| &fault.effect);
        let early_answer = match effect {
            Some(FaultEffect::Refuse { status, code }) => Some(Err(refusal(call, *status, code))),
            _ => {
                hold_request(fault.as_ref()).await;
                self.ask_extension(call)
            }
        };
        if early_answer.is_none() {
            self.await_message(sqs::long_poll(call)).await;
        }
        let is_lost = effect == Some(&FaultEffect::LoseReply);
        let answer = self.cloud.change(|account| {
            let answer = early_answer.unwrap_or_else(|| services::answer(account, call));
            record(account, call, sent, outcome(account, call, &answer, is_lost));
            answer
        });
        if let Some(what) = unimplemented(call, &answer) {
            self.cloud.report_unimplemented(&what);
        }
        if let Some(held @ TriggeredFault { effect: FaultEffect::HoldReply, .. }) = &fault {
            held.healed().await;
        }
        (!is_lost).then_some(answer)
    }

    fn trigger(&self, call: &Call) -> Option<TriggeredFault<FaultEffect>> {
        self.cloud.read().faults.trigger(&call.action, |fault| match fault {
            Fault::CloudCall { action, dry_run, effect }
                if *action == call.action && *dry_run == call.is_dry_run() =>
            {
                Some(effect.clone())
            }
            _ => None,
        })
    }

    fn ask_extension(&self, call: &Call) -> Option<Answer> {
        let extension = self.cloud.extension.borrow().clone()?;
        extension.answer(call, &FakeAws(self.owner.upgrade()?))
    }

    async fn await_message(&self, wait_time: Option<Duration>) {
        let Some(wait_time) = wait_time else { return };
        let arrival = async {
            loop {
                let changed = self.cloud.queue_changed.notified();
                if self.cloud.read().queue.has_visible_message() {
                    return;
                }
                let _ = tokio::time::timeout(QUEUE_RECHECK, changed).await;
            }
        };
        let _ = tokio::time::timeout(wait_time, arrival).await;
    }
}

async fn hold_request(fault: Option<&TriggeredFault<FaultEffect>>) {
    match fault {
        Some(TriggeredFault { effect: FaultEffect::Delay(delay), .. }) => {
            tokio::time::sleep((*delay).try_into().unwrap_or_default()).await;
        }
        Some(held @ TriggeredFault { effect: FaultEffect::HoldRequest, .. }) => held.healed().await,
        _ => {}
    }
}

fn refusal(call: &Call, status: u16, code: &str) -> ApiError {
    let Call { service, action, .. } = call;
    let message = match code {
        "RequestLimitExceeded" => "Request limit exceeded.".into(),
        "UnauthorizedOperation" | "AccessDenied" | "AccessDeniedException" => {
            format!("You are not authorized to perform: {service}:{action}")
        }
        _ => format!("An injected fault refused {service}:{action}"),
    };
    ApiError::new(code, message).with_status(status)
}

fn unimplemented(call: &Call, answer: &Answer) -> Option<String> {
    let error = answer.as_ref().err().filter(|error| error.is_unimplemented())?;
    Some(format!("{}:{}: {}", call.service, call.action, error.message))
}

fn outcome(account: &Account, call: &Call, answer: &Answer, is_lost: bool) -> CallOutcome {
    let refusal = match answer {
        Ok(_) => account.outbox.fleet.refusal.clone(),
        Err(error) => Some(error.code.clone()).filter(|code| code != ec2::DRY_RUN_PASSED),
    };
    match (unimplemented(call, answer), refusal) {
        (Some(what), _) => CallOutcome::Unimplemented { what },
        _ if is_lost => CallOutcome::ReplyLost,
        (_, Some(code)) => CallOutcome::Refused { code },
        _ => CallOutcome::Answered,
    }
}

/// Goes straight to the history, and so ahead of the changes that wait in the outbox.
fn record(account: &Account, call: &Call, sent: Timestamp, outcome: CallOutcome) {
    let mut instances = ec2::named_instances(&call.params);
    instances.extend_from_slice(&account.outbox.fleet.launched);
    account.recorder.record(Event::CloudCall(
        CloudCall {
            sent,
            service: call.service.clone(),
            action: call.action.clone(),
            outcome,
            dry_run: call.is_dry_run(),
            instances,
            offerings: ec2::acceptable_offerings(account, &call.params),
        }
        .into(),
    ));
}
