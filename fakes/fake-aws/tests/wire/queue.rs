use plumbline_fixtures::messages;
use plumbline_history::{Action, Event, Fault, InstanceState, Notice, QueueEvent};
use serde_json::{Value, json};

use crate::{
    client::{Aws, QUIET_PERIOD},
    launch::usual,
};

async fn sqs(aws: &Aws, action: &str, mut input: Value) -> Value {
    let queue = json!({"QueueName": aws.fake.queue_name()});
    input["QueueUrl"] = aws.json("sqs", "GetQueueUrl", queue).await["QueueUrl"].take();
    aws.json("sqs", action, input).await
}

async fn receive(aws: &Aws, wait: u32, hide: u32) -> Vec<Value> {
    let input =
        json!({"MaxNumberOfMessages": 10, "WaitTimeSeconds": wait, "VisibilityTimeout": hide});
    serde_json::from_value(sqs(aws, "ReceiveMessage", input).await["Messages"].take()).unwrap()
}

/// Receives what is there now, deletes it, and gives the bodies.
async fn consume(aws: &Aws) -> Vec<String> {
    let mut bodies = Vec::new();
    for message in receive(aws, 0, 600).await {
        sqs(aws, "DeleteMessage", json!({"ReceiptHandle": message["ReceiptHandle"]})).await;
        bodies.push(message["Body"].as_str().unwrap().into());
    }
    bodies
}

fn post(aws: &Aws, body: &str) {
    aws.perform(Action::SendNotice(Notice::Other { body: body.into() }));
}

#[tokio::test]
async fn a_long_poll_waits_for_a_message() {
    let aws = Aws::start().await;
    let (messages, _) = tokio::join!(receive(&aws, 20, 600), async {
        tokio::time::sleep(QUIET_PERIOD).await;
        sqs(&aws, "SendMessage", json!({"MessageBody": "abc"})).await
    });
    assert_eq!(messages[0]["MD5OfBody"], "900150983cd24fb0d6963f7d28e17f72");
    assert!(receive(&aws, 1, 600).await.is_empty());
}

#[tokio::test]
async fn a_message_comes_back_after_its_visibility_timeout() {
    let aws = Aws::start().await;
    post(&aws, "a");
    receive(&aws, 0, 1).await;
    assert_eq!(receive(&aws, 20, 600).await[0]["Attributes"]["ApproximateReceiveCount"], "2");
}

#[tokio::test]
async fn state_changes_reach_the_queue_and_each_step_is_recorded() {
    use QueueEvent::{Deleted, Received, Sent};
    let aws = Aws::start().await;
    let id = usual().launch(&aws).await;
    aws.reaches(&id, InstanceState::Running).await;
    let notices: Vec<_> = consume(&aws).await.iter().map(|body| messages::notice(body)).collect();
    let change = |state| Notice::StateChange { instance: id.clone(), state };
    assert_eq!(notices, [InstanceState::Pending, InstanceState::Running].map(change));
    let steps = aws.history().into_iter().filter_map(|event| match event {
        Event::Queue(Sent { .. }) => Some('s'),
        Event::Queue(Received { .. }) => Some('r'),
        Event::Queue(Deleted { .. }) => Some('d'),
        _ => None,
    });
    assert_eq!(steps.collect::<String>(), "ssrrdd");
}

#[tokio::test]
async fn a_redelivered_message_comes_exactly_once_more() {
    let aws = Aws::start().await;
    aws.inject(Fault::Redelivery, None);
    post(&aws, "a");
    for expected in ["a", "a", ""] {
        assert_eq!(consume(&aws).await.concat(), expected);
    }
}

#[tokio::test]
async fn a_reordered_message_follows_the_next_or_comes_on_healing() {
    let aws = Aws::start().await;
    let fault = aws.inject(Fault::Reordering, None);
    for body in ["a", "b", "c"] {
        post(&aws, body);
    }
    for expected in ["b", "a", ""] {
        assert_eq!(consume(&aws).await.concat(), expected);
    }
    aws.board.heal(fault);
    assert_eq!(consume(&aws).await, ["c"]);
}

#[tokio::test]
async fn wrong_input_gets_the_errors_of_sqs() {
    let aws = Aws::start().await;
    let other = aws.json("sqs", "GetQueueUrl", json!({"QueueName": "other"})).await;
    assert_eq!(other["__type"], "QueueDoesNotExist");
    for (action, input, code) in [
        ("ReceiveMessage", json!({"WaitTimeSeconds": u64::MAX}), "InvalidParameterValue"),
        ("ReceiveMessage", json!({"VisibilityTimeout": u64::MAX}), "InvalidParameterValue"),
        ("DeleteMessage", json!({"ReceiptHandle": "x"}), "ReceiptHandleIsInvalid"),
    ] {
        assert_eq!(sqs(&aws, action, input).await["__type"], code);
    }
}
