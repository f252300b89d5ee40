//! A Node that Karpenter does not own, whose kubelet serves the controller's log as a pod's.

use std::{
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};
use kube::api::Patch;
use plumbline_tls::{ServerCertificate, TlsStream};
use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    net::{TcpListener, TcpStream},
};

use crate::user::{api, create};

pub const POD: &str = "karpenter-6c9f-x7k2p";
pub const LAST_WORDS: &str = "the last words of the earlier container";

/// The pod has been restarted once. `logs` is the folder that the controller's process logs to.
pub async fn start(client: &kube::Client, logs: PathBuf, variables: Value) -> Result<()> {
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let status = json!({
        "addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
        "daemonEndpoints": {"kubeletEndpoint": {"Port": listener.local_addr()?.port()}},
    });
    let spec = json!({"unschedulable": true});
    create(
        client,
        json!({"kind": "Node", "metadata": {"name": "managed"}, "spec": spec, "status": status}),
    )
    .await?;
    let tls = ServerCertificate::generate("kubelet", &["127.0.0.1"])?.acceptor()?;
    tokio::spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            if let Ok(stream) = tls.accept(stream).await {
                tokio::spawn(serve(stream, logs.clone()));
            }
        }
    });

    let (name, image) = ("controller", "registry.example/karpenter/controller:1.14.0");
    let labels = json!({"app.kubernetes.io/name": "karpenter"});
    let metadata = json!({"name": POD, "namespace": "kube-system", "labels": labels});
    let containers = json!([{"name": name, "image": image, "env": variables}]);
    let spec = json!({"nodeName": "managed", "containers": containers});
    create(client, json!({"kind": "Pod", "metadata": metadata, "spec": spec})).await?;
    let status = json!({"status": {"phase": "Running", "containerStatuses": [{
        "name": name, "image": image, "imageID": "", "ready": true, "restartCount": 1,
        "state": {"running": {}}, "lastState": {"terminated": {"exitCode": 0}},
    }]}});
    let pods = api(client, "v1", "Pod", Some("kube-system"));
    pods.patch_status(POD, &Default::default(), &Patch::Merge(status)).await?;
    Ok(())
}

async fn serve(stream: TlsStream<TcpStream>, logs: PathBuf) -> Result<()> {
    let (mut stream, mut head) = (BufReader::new(stream), String::new());
    while stream.read_line(&mut head).await? > "\r\n".len() {}
    let parameter = |name: &str| head.split(['?', '&', ' ']).find_map(|it| it.strip_prefix(name));
    let ago = parameter("sinceSeconds=").and_then(|it| it.parse().ok());
    let ago = ago.map(|seconds| Timestamp::now() - SignedDuration::from_secs(seconds));
    let since = parameter("sinceTime=").and_then(|it| it.replace("%3A", ":").parse().ok()).or(ago);
    stream.write_all(b"HTTP/1.1 200 OK\r\nconnection: close\r\n\r\n").await?;
    if parameter("previous=true").is_some() {
        let time = stamped_lines(&logs)?[0].0;
        let line =
            json!({"level": "INFO", "time": time, "logger": "controller", "message": LAST_WORDS});
        stream.write_all(format!("{time} {line}\n").as_bytes()).await?;
        return Ok(stream.shutdown().await?);
    }
    let mut sent = 0;
    loop {
        let lines = stamped_lines(&logs)?;
        for (time, line) in lines[sent..].iter().filter(|(time, _)| Some(*time) >= since) {
            stream.write_all(format!("{time} {line}\n").as_bytes()).await?;
        }
        stream.flush().await?;
        if parameter("follow=true").is_none() {
            return Ok(stream.shutdown().await?);
        }
        sent = lines.len();
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
}

fn stamped_lines(folder: &Path) -> Result<Vec<(Timestamp, String)>> {
    let stamped = |line: &str| {
        let time = serde_json::from_str::<Value>(line).ok()?["time"].as_str()?.parse().ok()?;
        Some((time, line.to_owned()))
    };
    Ok(fs::read_to_string(folder.join("controller.log"))?.lines().filter_map(stamped).collect())
}
