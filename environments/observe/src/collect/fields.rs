//! The fields that a collection holds. They are listed, so that a field which a later release adds
//! stays out: no environment, command, user data or foreign annotation is among them.

use std::collections::BTreeSet;

use plumbline_evidence::{is_kept_annotation, redact};
use plumbline_history::Kind;
use serde_json::Value;

/// Paths with spaces between them. A path goes through every item of a list, and `a.{b,c}` is two.
const COMMON: &str = "apiVersion kind \
    metadata.{name,namespace,uid,generation,labels,annotations,finalizers,ownerReferences} \
    metadata.{creationTimestamp,deletionTimestamp,deletionGracePeriodSeconds}";
const NODE: &str = "spec.{providerID,taints,unschedulable} status.{conditions,capacity,allocatable} \
    status.nodeInfo.{kubeletVersion,osImage,architecture}";
const CLASS: &str = "status spec.{amiFamily,imageFamily,amiSelectorTerms,subnetSelectorTerms} \
    spec.{securityGroupSelectorTerms,capacityReservationSelectorTerms,role,instanceProfile} \
    spec.{kubelet,blockDeviceMappings,metadataOptions,associatePublicIPAddress,instanceStorePolicy}";
const POD: &str = "spec.{nodeName,nodeSelector,affinity,tolerations,topologySpreadConstraints} \
    spec.{priority,priorityClassName,terminationGracePeriodSeconds,schedulingGates,overhead} \
    spec.{resources,resourceClaims} spec.containers.{name,resources} spec.containers.ports.hostPort \
    spec.initContainers.{name,resources,restartPolicy} \
    spec.volumes.{name,persistentVolumeClaim} spec.volumes.ephemeral.volumeClaimTemplate.spec \
    status.{phase,reason,conditions,startTime}";
const CONTROLLER: &str = "spec.containers.image status.containerStatuses.{name,ready,restartCount} \
    status.containerStatuses.state.running status.containerStatuses.state.waiting.reason \
    status.containerStatuses.state.terminated.{exitCode,reason,startedAt,finishedAt} \
    status.containerStatuses.lastState.terminated.{exitCode,reason,startedAt,finishedAt}";
const ATTACHMENT: &str = "spec.{attacher,nodeName} spec.source.persistentVolumeName \
    status.{attached,detachError}";
const EVENT: &str = "involvedObject.{apiVersion,kind,namespace,name} reason message type count \
    firstTimestamp lastTimestamp eventTime series source.component reportingComponent";

const USER_DATA: &str = "[user data]";
/// A shorter line of user data, such as `set -e`, tells nothing and could be a part of any text.
const SHORTEST_SECRET: usize = 12;

pub fn of(kind: Option<Kind>, manifest: &Value) -> Value {
    let own = match kind {
        Some(Kind::Claim | Kind::Pool | Kind::PodBudget) => "spec status",
        Some(Kind::Node) => NODE,
        Some(Kind::NodeClass) => CLASS,
        Some(Kind::Pod) => POD,
        Some(Kind::VolumeAttachment) => ATTACHMENT,
        Some(Kind::Workload) => "",
        None => EVENT,
    };
    let mut kept = only(&[COMMON, own], manifest);
    // That there is any bears on why a node does not join.
    if manifest["spec"]["userData"].is_string() {
        kept["spec"]["userData"] = USER_DATA.into();
    }
    kept
}

pub fn of_controller(pod: &Value) -> Value {
    only(&[COMMON, POD, CONTROLLER], pod)
}

fn only(lists: &[&str], manifest: &Value) -> Value {
    let mut kept = Value::Null;
    for path in lists.iter().flat_map(|list| list.split_whitespace()) {
        copy(path, manifest, &mut kept);
    }
    for holder in ["/metadata/annotations", "/spec/template/metadata/annotations"] {
        if let Some(Value::Object(annotations)) = kept.pointer_mut(holder) {
            annotations.retain(|key, _| is_kept_annotation(key));
        }
    }
    kept
}

fn copy(path: &str, from: &Value, to: &mut Value) {
    match from {
        _ if path.is_empty() => *to = from.clone(),
        Value::Array(items) => {
            if to.is_null() {
                *to = vec![Value::Object(Default::default()); items.len()].into();
            }
            items.iter().enumerate().for_each(|(index, item)| copy(path, item, &mut to[index]));
        }
        Value::Object(members) => {
            let (keys, rest) = path.split_once('.').unwrap_or((path, ""));
            for key in keys.trim_matches(['{', '}']).split(',') {
                if let Some(value) = members.get(key).filter(|value| !value.is_null()) {
                    copy(rest, value, &mut to[key]);
                }
            }
        }
        _ => {}
    }
}

/// Keeps credentials out of text, and also user data, which an error in parsing it can quote.
#[derive(Default)]
pub struct Secrets {
    user_data_lines: BTreeSet<String>,
}

impl Secrets {
    pub fn learn(&mut self, manifest: &Value) {
        let lines = manifest["spec"]["userData"].as_str().unwrap_or_default().lines();
        for line in lines.map(str::trim).filter(|line| line.len() >= SHORTEST_SECRET) {
            let escaped = Value::from(line).to_string();
            self.user_data_lines.insert(escaped[1..escaped.len() - 1].to_owned());
            self.user_data_lines.insert(line.to_owned());
        }
    }

    pub fn without(&self, text: &str) -> String {
        let quoted = self.user_data_lines.iter().filter(|line| text.contains(line.as_str()));
        redact(&quoted.fold(text.to_owned(), |text, line| text.replace(line, USER_DATA)))
    }

    pub fn remove_from(&self, value: &mut Value) {
        match value {
            Value::String(text) => *text = redact(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.remove_from(item)),
            Value::Object(members) => {
                if let Some(Value::String(message)) = members.get_mut("message") {
                    *message = self.without(message);
                }
                members.values_mut().for_each(|member| self.remove_from(member));
            }
            _ => {}
        }
    }
}
