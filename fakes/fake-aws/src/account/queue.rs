//! The interruption queue.

use std::{
    collections::VecDeque,
    time::{Duration, Instant},
};

use plumbline_fault_board::TriggeredFault;
use plumbline_fixtures::messages::{self, Envelope};
use plumbline_history::{Event, Fault, Notice, QueueEvent};
use uuid::Uuid;

use super::Account;
use crate::{ACCOUNT_ID, REGION};

#[derive(Default)]
pub struct Queue {
    messages: VecDeque<Message>,
}

struct Message {
    id: String,
    body: String,
    sent_millisecond: i64,
    visible_from: Instant,
    deliveries: u32,
    /// Set by [`Fault::Reordering`], until a later message has been delivered.
    held_back: Option<TriggeredFault<()>>,
    survived_deletion: bool,
}

impl Message {
    fn is_held_back(&self) -> bool {
        self.held_back.as_ref().is_some_and(|fault| !fault.is_healed())
    }

    fn is_visible(&self, now: Instant) -> bool {
        self.visible_from <= now && !self.is_held_back()
    }
}

pub struct Delivery {
    pub id: String,
    pub receipt: String,
    pub body: String,
    pub sent_millisecond: i64,
    pub count: u32,
}

impl Queue {
    pub fn has_visible_message(&self) -> bool {
        let now = Instant::now();
        self.messages.iter().any(|message| message.is_visible(now))
    }
}

impl Account {
    /// Sends a notice as EventBridge would.
    pub fn notify(&mut self, notice: Notice) {
        let id = Uuid::new_v4().to_string();
        let envelope = Envelope { id: &id, account: ACCOUNT_ID, region: REGION, time: self.now() };
        self.enqueue(messages::body(&notice, &envelope), notice);
    }

    /// Gives the message's id.
    pub fn send_message(&mut self, body: String) -> String {
        let notice = messages::notice(&body);
        self.enqueue(body, notice)
    }

    fn enqueue(&mut self, body: String, notice: Notice) -> String {
        let id = Uuid::new_v4().to_string();
        // The message that another waits for is spared, or a lasting fault would stop the queue.
        let is_awaited = self.queue.messages.back().is_some_and(Message::is_held_back);
        let held_back = if is_awaited { None } else { self.trigger(&id, &Fault::Reordering) };
        self.queue.messages.push_back(Message {
            id: id.clone(),
            body,
            sent_millisecond: self.now().as_millisecond(),
            visible_from: Instant::now(),
            deliveries: 0,
            held_back,
            survived_deletion: false,
        });
        self.outbox.events.push(Event::Queue(QueueEvent::Sent { message: id.clone(), notice }));
        id
    }

    pub fn receive_messages(&mut self, most: usize, hidden_for: Duration) -> Vec<Delivery> {
        let now = Instant::now();
        let mut deliveries = Vec::new();
        let mut overtaken = 0;
        let queued = self.queue.messages.iter_mut().enumerate();
        for (position, message) in queued.filter(|(_, it)| it.is_visible(now)).take(most) {
            overtaken = position;
            message.visible_from = now + hidden_for;
            message.deliveries += 1;
            let received = QueueEvent::Received { message: message.id.clone() };
            self.outbox.events.push(Event::Queue(received));
            deliveries.push(Delivery {
                id: message.id.clone(),
                receipt: format!("{}#{}", message.id, message.deliveries),
                body: message.body.clone(),
                sent_millisecond: message.sent_millisecond,
                count: message.deliveries,
            });
        }
        self.queue.messages.range_mut(..overtaken).for_each(|message| message.held_back = None);
        deliveries
    }

    /// Gives `None` for something that is no receipt. A message that is already gone is no error.
    pub fn delete_message(&mut self, receipt: &str) -> Option<()> {
        let (id, _) = receipt.split_once('#')?;
        if let Some(position) = self.queue.messages.iter().position(|message| message.id == id) {
            let mut message = self.queue.messages.remove(position)?;
            self.outbox.events.push(Event::Queue(QueueEvent::Deleted { message: id.into() }));
            if !message.survived_deletion && self.trigger(id, &Fault::Redelivery).is_some() {
                message.survived_deletion = true;
                message.visible_from = Instant::now();
                self.queue.messages.insert(position, message);
            }
        }
        Some(())
    }
}
