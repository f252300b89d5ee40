use crate::{
    account::Account,
    error::{AwsResult, Called},
};

const LONG_POLL_SECONDS: i32 = 20;

pub(crate) struct Message {
    pub id: String,
    pub body: String,
    receipt: Option<String>,
}

impl Account {
    pub async fn send_message(&self, queue_url: &str, body: &str) -> AwsResult<()> {
        let answer = self.sqs.send_message().queue_url(queue_url).message_body(body).send().await;
        answer.called("sqs:SendMessage").map(drop)
    }

    /// Waits a while for the first.
    pub async fn receive_messages(&self, queue_url: &str) -> AwsResult<Vec<Message>> {
        let request = self.sqs.receive_message().queue_url(queue_url).max_number_of_messages(10);
        let answer = request.wait_time_seconds(LONG_POLL_SECONDS).send().await;
        let batch = answer.called("sqs:ReceiveMessage")?.messages.unwrap_or_default();
        let batch = batch.into_iter().map(|message| Message {
            id: message.message_id.unwrap_or_default(),
            body: message.body.unwrap_or_default(),
            receipt: message.receipt_handle,
        });
        Ok(batch.collect())
    }

    pub async fn delete_message(&self, queue_url: &str, message: &Message) -> AwsResult<()> {
        let request = self.sqs.delete_message().queue_url(queue_url);
        let answer = request.set_receipt_handle(message.receipt.clone()).send().await;
        answer.called("sqs:DeleteMessage").map(drop)
    }
}
