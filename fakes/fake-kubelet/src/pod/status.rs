//! The statuses that a kubelet gives a pod, as strategic merge patches.

use std::net::Ipv4Addr;

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use serde_json::{Value, json};

use super::{BoundPod, Image};

#[derive(Clone, Copy)]
pub enum Exit {
    Clean,
    Killed,
}

pub fn running(pod: &BoundPod, started: Timestamp, host: Ipv4Addr, own: Ipv4Addr) -> Value {
    let run =
        |image: &Image| container(image, json!({ "running": { "startedAt": Time(started) } }));
    let init = |image: &Image| match image.sidecar {
        true => run(image),
        false => container(image, terminated(started, started, Exit::Clean)),
    };
    let started_up =
        conditions(&["PodReadyToStartContainers", "Initialized", "ContainersReady"], "True");
    let ready = conditions(&["Ready"], if pod.passes_gates { "True" } else { "False" });
    let conditions = [started_up, ready].concat();
    json!({
        "phase": "Running",
        "startTime": Time(started),
        "hostIP": host,
        "hostIPs": [{ "ip": host }],
        "podIP": own,
        "podIPs": [{ "ip": own }],
        "conditions": conditions,
        "initContainerStatuses": pod.init_containers.iter().map(init).collect::<Value>(),
        "containerStatuses": pod.containers.iter().map(run).collect::<Value>(),
    })
}

pub fn finished(pod: &BoundPod, started: Option<Timestamp>, exit: Exit) -> Value {
    let now = Timestamp::now();
    let stop = |image| container(image, terminated(started.unwrap_or(now), now, exit));
    json!({
        "phase": match exit {
            Exit::Clean => "Succeeded",
            Exit::Killed => "Failed",
        },
        "conditions": conditions(&["PodReadyToStartContainers", "ContainersReady", "Ready"], "False"),
        "containerStatuses": pod.containers.iter().map(stop).collect::<Value>(),
    })
}

fn conditions(names: &[&str], status: &str) -> Vec<Value> {
    let now = Time(Timestamp::now());
    let condition = |name| json!({ "type": name, "status": status, "lastTransitionTime": now });
    names.iter().map(condition).collect()
}

fn container(image: &Image, state: Value) -> Value {
    let running = state.get("running").is_some();
    json!({
        "name": image.container,
        "image": image.name,
        "imageID": image.name,
        "ready": running,
        "started": running,
        "restartCount": 0,
        "state": state,
    })
}

fn terminated(started: Timestamp, finished: Timestamp, exit: Exit) -> Value {
    let (code, reason) = match exit {
        Exit::Clean => (0, "Completed"),
        Exit::Killed => (137, "Error"),
    };
    json!({ "terminated": {
        "exitCode": code,
        "reason": reason,
        "startedAt": Time(started),
        "finishedAt": Time(finished),
    } })
}
