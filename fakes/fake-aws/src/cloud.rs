//! Shares the account between tasks, and carries out what a change to it leaves in its outbox.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use plumbline_fault_board::FaultBoard;
use plumbline_history::{Event, QueueEvent, Recorder};
use tokio::{
    runtime::Handle,
    sync::{Notify, mpsc, watch},
};
use tokio_util::sync::CancellationToken;

use crate::{
    Extension, Machine, Settings,
    account::{Account, Outbox, Timer},
};

pub struct Cloud {
    pub settings: Arc<Settings>,
    pub stopped: CancellationToken,
    pub extension: watch::Sender<Option<Arc<dyn Extension>>>,
    /// Wakes long polls.
    pub queue_changed: Notify,
    account: Mutex<Account>,
    runtime: Handle,
    launched: mpsc::UnboundedSender<Machine>,
    unclaimed: tokio::sync::Mutex<mpsc::UnboundedReceiver<Machine>>,
    unimplemented: watch::Sender<Option<String>>,
}

impl Cloud {
    pub fn new(settings: Settings, recorder: Recorder, faults: FaultBoard) -> Arc<Self> {
        let settings = Arc::new(settings);
        let (launched, unclaimed) = mpsc::unbounded_channel();
        Arc::new(Self {
            account: Mutex::new(Account::new(settings.clone(), recorder, faults)),
            settings,
            stopped: CancellationToken::new(),
            extension: watch::Sender::new(None),
            queue_changed: Notify::new(),
            runtime: Handle::current(),
            launched,
            unclaimed: unclaimed.into(),
            unimplemented: watch::Sender::new(None),
        })
    }

    /// Changes go through [`Self::change`].
    pub fn read(&self) -> impl std::ops::Deref<Target = Account> {
        self.lock()
    }

    /// The history hears of a change before any kubelet or other caller can.
    pub fn change<T>(self: &Arc<Self>, change: impl FnOnce(&mut Account) -> T) -> T {
        let mut account = self.lock();
        let result = change(&mut account);
        let Outbox { events, machines, timers, .. } = std::mem::take(&mut account.outbox);
        for event in events {
            self.publish(&account, event);
        }
        for machine in machines {
            // It cannot fail, since `self` holds the receiver.
            let _ = self.launched.send(machine);
        }
        for Timer { due, then } in timers {
            let cloud = self.clone();
            self.spawn(async move {
                due.await;
                cloud.change(then);
            });
        }
        result
    }

    fn publish(&self, account: &Account, event: Event) {
        account.recorder.record(event.clone());
        match event {
            Event::Instance(instance) => {
                if let Some(host) = account.instances.get(&instance.id) {
                    host.publish_state(instance.state);
                }
            }
            Event::Queue(QueueEvent::Sent { .. } | QueueEvent::Deleted { .. }) => {
                self.queue_changed.notify_waiters();
            }
            _ => {}
        }
    }

    /// Runs a task until it ends or the cloud stops.
    pub fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        self.runtime.spawn(self.stopped.clone().run_until_cancelled_owned(task));
    }

    pub async fn next_machine(&self) -> Option<Machine> {
        let next = async { self.unclaimed.lock().await.recv().await };
        self.stopped.run_until_cancelled(next).await.flatten()
    }

    pub fn report_unimplemented(&self, what: &str) {
        self.unimplemented.send_modify(|first| _ = first.get_or_insert_with(|| what.to_owned()));
    }

    pub fn forget_unimplemented(&self) {
        self.unimplemented.send_replace(None);
    }

    pub async fn first_unimplemented(&self) -> String {
        let mut reports = self.unimplemented.subscribe();
        let first = reports.wait_for(Option::is_some).await;
        first.ok().and_then(|first| first.clone()).unwrap_or_default()
    }

    fn lock(&self) -> MutexGuard<'_, Account> {
        self.account.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
