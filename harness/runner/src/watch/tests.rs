use plumbline_fixtures::poll_until;
use plumbline_history::{EnvironmentInfo, Header};
use serde_json::json;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpListener,
};

use super::*;

/// Lists nothing, shows one Node with a heartbeat after it, and then refuses every watch.
async fn serve(listener: TcpListener) {
    while let Ok((mut stream, _)) = listener.accept().await {
        let mut request = [0; 4096];
        let length = stream.read(&mut request).await.unwrap();
        let request = String::from_utf8_lossy(&request[..length]);
        let node = |version| {
            let metadata = json!({"name": "a", "uid": "1", "resourceVersion": version});
            json!({"type": "MODIFIED", "object": {"metadata": metadata}})
        };
        let (status, body) = if !request.contains("watch=true") {
            (200, json!({"metadata": {"resourceVersion": "1"}, "items": []}).to_string())
        } else if request.contains("/nodes?") && request.contains("resourceVersion=1 ") {
            (200, format!("{}\n{}\n", node("7"), node("8")))
        } else {
            (500, String::new())
        };
        let reply = format!("HTTP/1.1 {status} -\r\nconnection: close\r\n\r\n{body}");
        stream.write_all(reply.as_bytes()).await.unwrap();
    }
}

#[tokio::test]
async fn a_change_has_its_version_and_a_watch_that_stays_down_leaves_a_gap() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(serve(listener));
    let client = kube::Config::new(url.parse().unwrap()).try_into().unwrap();
    let environment = Some(EnvironmentInfo { simulated: true, ..Default::default() });
    let recorder = Recorder::unsaved();
    let observer = Observer::new(&recorder, &Header { environment, ..Header::default() });
    let node_class = json!({"apiVersion": "karpenter.k8s.aws/v1", "kind": "EC2NodeClass"});
    let scope =
        Scope { name: "a".into(), shared: false, node_class, node_pool: None, cpu_limit: None };

    let _watches = record_objects(&client, &scope, &recorder, &observer).await.unwrap();
    let is_gap = |event: &Event| matches!(event, Event::Gap { source: Source::Nodes, .. });
    poll_until("a gap", async || Ok(observer.look(|view| view.events().any(is_gap))))
        .await
        .unwrap();
    let versions = observer.look(|view| {
        let nodes = view.events().filter_map(|event| match event {
            Event::Node(change) => Some(change.object().meta.resource_version),
            _ => None,
        });
        Vec::from_iter(nodes)
    });
    assert_eq!(versions, [Some(7)]);
}
