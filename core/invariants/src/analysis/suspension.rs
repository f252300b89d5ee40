//! Which faults could have delayed which of the controller's work.

use crate::prelude::*;

/// What a deadline waits for. Claims are handled side by side, so a fault that hits one holds up no
/// other. Each of the rest is one loop for the whole cluster.
#[derive(Clone, Copy)]
pub enum Work<'a> {
    Joining(&'a NodeTimeline<'a>),
    Deleting(&'a NodeTimeline<'a>),
    Provisioning,
    Disruption,
    Interruption,
    /// Of this instance, or of its claim.
    Collection(&'a NodeTimeline<'a>),
}

impl IndexedHistory<'_> {
    /// While the controller was down, or a fault or a zonal shift could have held up this work.
    pub(super) fn suspensions(&self, work: Work) -> Spans {
        let faults = self.faults.iter();
        let faults = faults.filter_map(|it| it.blocking_by(|hit| delays(it.fault, hit, work)));
        let ends_instance_in = |zone: &str| match work {
            Work::Deleting(node) | Work::Collection(node) => {
                node.instance.first().is_none_or(|it| it.offering.zone == zone)
            }
            _ => false,
        };
        let shifts = self.clock.zonal_shifts.iter().filter(|(zone, _)| ends_instance_in(zone));
        self.clock.down.iter().chain(faults).chain(shifts.map(|(_, span)| *span)).collect()
    }
}

fn delays(fault: &Fault, hit: &Seen<String>, work: Work) -> bool {
    match (fault, work) {
        (Fault::ApiRequest { verb, resource, effect }, _) => {
            request_delays(*verb, resource, effect, hit, work)
        }
        (Fault::CloudCall { action, .. }, _) => call_delays(action, hit.at, work),
        (_, Work::Joining(node) | Work::Deleting(node) | Work::Collection(node)) => {
            hit.value == node.instance_name()
        }
        (_, Work::Provisioning | Work::Disruption | Work::Interruption) => false,
    }
}

fn request_delays(verb: Verb, resource: &str, effect: &FaultEffect, hit: &str, work: Work) -> bool {
    let kind = resource.split('/').next().unwrap_or_default();
    if kind == "leases" {
        return true;
    }
    if matches!(verb, Verb::Watch | Verb::List | Verb::Get) {
        let reads_pods = matches!(work, Work::Deleting(_) | Work::Provisioning | Work::Disruption);
        return kind != "pods" || reads_pods;
    }
    let names = |name: &str| hit == name;
    let is_own = |node: &NodeTimeline| node.lifecycle.names().any(names);
    match work {
        Work::Joining(node) => is_own(node),
        // Older releases evict one pod at a time, across all nodes.
        Work::Deleting(node) if kind == "pods" => {
            !matches!(effect, FaultEffect::Refuse { .. } | FaultEffect::LoseReply)
                || node.pods.iter().any(|pod| names(pod.name()))
        }
        Work::Deleting(node) => is_own(node),
        Work::Provisioning | Work::Disruption => kind != "pods",
        Work::Interruption => resource == "nodeclaims" && verb != Verb::Create,
        Work::Collection(_) => verb == Verb::Delete && kind != "pods",
    }
}

/// Calls are batched, and do not say for which claims.
fn call_delays(action: &str, at: Timestamp, work: Work) -> bool {
    let is_launching = |node: &NodeTimeline| node.unlaunched().touch(Span::around(at));
    match (action, work) {
        ("ReceiveMessage" | "DeleteMessage" | "GetQueueUrl", _) => {
            matches!(work, Work::Interruption)
        }
        ("CreateTags", _) | (_, Work::Interruption) => false,
        ("TerminateInstances", _) => matches!(work, Work::Deleting(_) | Work::Collection(_)),
        ("DescribeInstances", Work::Deleting(_) | Work::Collection(_)) => true,
        (_, Work::Joining(node) | Work::Deleting(node)) => is_launching(node),
        (_, Work::Provisioning | Work::Disruption) => true,
        (_, Work::Collection(_)) => false,
    }
}
