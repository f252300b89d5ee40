use plumbline_fake_aws::{FakeAws, Machine};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use crate::{Fleet, conditions::Conditions, node::Seen};

/// One machine, as shared by its kubelet, its pods and the watches.
pub struct Host {
    pub machine: Machine,
    /// What the kubelet wants the Node to say.
    pub conditions: watch::Sender<Conditions>,
    /// What the Node does say.
    pub seen: watch::Sender<Seen>,
    /// Cancelled when the instance stops running.
    pub silence: CancellationToken,
    aws: FakeAws,
}

impl Host {
    pub fn new(fleet: &Fleet, machine: Machine) -> Self {
        Self {
            machine,
            conditions: watch::Sender::new(Conditions::starting()),
            seen: watch::Sender::new(Seen::NotYet),
            silence: fleet.stop.child_token(),
            aws: fleet.aws.clone(),
        }
    }

    pub fn node_name(&self) -> &str {
        &self.machine.private_dns_name
    }

    pub fn console(&self, line: &str) {
        self.aws.append_console(&self.machine.id, line);
    }
}
