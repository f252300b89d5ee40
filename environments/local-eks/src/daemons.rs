//! The DaemonSets of the cluster that `eks` builds. Each tolerates every taint.

use serde_json::{Value, json};

pub fn manifests() -> [Value; 4] {
    let (cni, volumes) = (json!({"cpu": "25m"}), json!({"cpu": "10m", "memory": "40Mi"}));
    [
        daemon_set("aws-node", true, &[cni.clone(), cni]),
        daemon_set("kube-proxy", true, &[json!({"cpu": "100m"})]),
        daemon_set("eks-pod-identity-agent", true, &[json!({})]),
        daemon_set("ebs-csi-node", false, &[volumes.clone(), volumes.clone(), volumes]),
    ]
}

/// With a container for each of the requests.
fn daemon_set(name: &str, host_network: bool, requests: &[Value]) -> Value {
    let containers = requests.iter().enumerate().map(|(index, requests)| {
        let image = format!("plumbline.invalid/{name}");
        json!({"name": format!("main-{index}"), "image": image, "resources": {"requests": requests}})
    });
    let labels = json!({"k8s-app": name});
    let pod = json!({
        "containers": Value::from_iter(containers),
        "hostNetwork": host_network,
        "priorityClassName": "system-node-critical",
        "tolerations": [{"operator": "Exists"}],
    });
    json!({
        "apiVersion": "apps/v1",
        "kind": "DaemonSet",
        "metadata": {"name": name, "namespace": "kube-system"},
        "spec": {"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod}},
    })
}
