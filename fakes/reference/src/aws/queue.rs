use anyhow::Result;
use serde::{Deserialize, de::IgnoredAny};
use serde_json::json;

use super::client::Aws;

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Message {
    pub body: String,
    receipt_handle: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Queue {
    queue_url: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Delivery {
    #[serde(default)]
    messages: Vec<Message>,
}

impl Aws {
    pub async fn queue_url(&self, name: &str) -> Result<String> {
        let queue: Queue = self.post_json("sqs", "GetQueueUrl", json!({"QueueName": name})).await?;
        Ok(queue.queue_url)
    }

    pub async fn receive(&self, queue_url: &str) -> Result<Vec<Message>> {
        let input = json!({
            "QueueUrl": queue_url,
            "MaxNumberOfMessages": 10,
            "WaitTimeSeconds": 20,
            "VisibilityTimeout": 5,
        });
        Ok(self.post_json::<Delivery>("sqs", "ReceiveMessage", input).await?.messages)
    }

    pub async fn delete_message(&self, queue_url: &str, message: &Message) -> Result<()> {
        let input = json!({"QueueUrl": queue_url, "ReceiptHandle": message.receipt_handle});
        self.post_json::<IgnoredAny>("sqs", "DeleteMessage", input).await.map(drop)
    }
}
