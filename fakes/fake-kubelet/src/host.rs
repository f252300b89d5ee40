use std::net::Ipv4Addr;

use k8s_openapi::{api::core::v1::Node, apimachinery::pkg::apis::meta::v1::OwnerReference};
use kube::{
    Api, Client,
    api::{Patch, PatchParams},
};
use plumbline_fake_aws::FakeAws;
use plumbline_history::InstanceId;
use serde_json::json;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use crate::{
    conditions::Conditions,
    lease,
    node::ObservedNode,
    retry::{is_not_found, until_answered},
};

/// One machine, as shared by its kubelet, its pods and the watches.
pub struct Host {
    pub node_name: String,
    pub address: Ipv4Addr,
    /// What the kubelet wants the Node to say.
    pub conditions: watch::Sender<Conditions>,
    /// What the Node does say.
    pub observed: watch::Sender<ObservedNode>,
    /// Cancelled when the machine stops running.
    pub stopped: CancellationToken,
    /// Absent under a Node that another provider made.
    pub instance: Option<(FakeAws, InstanceId)>,
}

impl Host {
    pub fn new(node_name: String, address: Ipv4Addr, stopped: CancellationToken) -> Self {
        Self {
            node_name,
            address,
            conditions: watch::Sender::new(Conditions::starting()),
            observed: watch::Sender::new(ObservedNode::NotYet),
            stopped,
            instance: None,
        }
    }

    pub fn console(&self, line: &str) {
        if let Some((aws, id)) = &self.instance {
            aws.append_console(id, line);
        }
    }

    /// Sends heartbeats and reports conditions until the Node is gone.
    pub async fn maintain_node(&self, client: &Client, node: &OwnerReference) {
        let mut observed = self.observed.subscribe();
        tokio::select! {
            () = lease::heartbeat(client.clone(), node) => {}
            () = self.report_conditions(Api::all(client.clone())) => {}
            _ = observed.wait_for(|observed| matches!(observed, ObservedNode::Gone)) => {}
        }
    }

    /// Writes the conditions when they change, and when someone else has overwritten them.
    async fn report_conditions(&self, nodes: Api<Node>) {
        let (mut wanted, mut observed) = (self.conditions.subscribe(), self.observed.subscribe());
        let (name, params) = (&self.node_name, PatchParams::default());
        let mut changed = false;
        loop {
            let conditions = wanted.borrow_and_update().clone();
            let stored = observed.borrow_and_update().clone();
            if let ObservedNode::Conditions(stored) = stored
                && (std::mem::take(&mut changed) || conditions.differ_from(&stored))
            {
                let status = json!({ "status": { "conditions": conditions.to_report(&stored) } });
                let patch = Patch::Strategic(status);
                match until_answered(|| nodes.patch_status(name, &params, &patch)).await {
                    Err(error) if !is_not_found(&error) => {
                        self.console(&format!("kubelet: error updating node status: {error}"));
                    }
                    _ => {}
                }
            }
            tokio::select! {
                _ = wanted.changed() => changed = true,
                _ = observed.changed() => {}
            }
        }
    }
}
