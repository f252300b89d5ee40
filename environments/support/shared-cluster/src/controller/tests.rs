//! The follower against a scripted API server, whose kubelets can fail on cue.

use std::{
    collections::HashMap,
    convert::Infallible,
    sync::{Arc, Mutex},
};

use axum::{
    Router,
    body::Body,
    extract::{Path, Query, State},
    http::StatusCode,
    routing::get,
};
use futures::{StreamExt, channel::mpsc};
use plumbline_fixtures::poll_until;
use plumbline_history::{ControllerEvent, Event, Recorder};
use plumbline_world::{ControllerSettings, SandboxRequest};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::net::TcpListener;

use super::{ControllerPods, PodFollower};

type Parameters = Query<HashMap<String, String>>;

#[derive(Default)]
struct Cluster {
    changes: Option<mpsc::UnboundedReceiver<Value>>,
    /// By pod, and by whether it is of the ended container. An absent log fails to be read.
    logs: HashMap<(String, bool), String>,
    failed_reads: u32,
    recorded: Vec<String>,
}

struct Fixture {
    cluster: Arc<Mutex<Cluster>>,
    changes: mpsc::UnboundedSender<Value>,
    follower: PodFollower,
    folder: TempDir,
}

impl Fixture {
    async fn start() -> Self {
        let (changes, receiver) = mpsc::unbounded();
        let cluster =
            Arc::new(Mutex::new(Cluster { changes: Some(receiver), ..Default::default() }));
        let routes = Router::new()
            .route("/api/v1/namespaces/kube-system/pods", get(pods))
            .route("/api/v1/namespaces/kube-system/pods/{pod}/log", get(log));
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        tokio::spawn(axum::serve(listener, routes.with_state(cluster.clone())).into_future());

        let (recorder, folder, heard) =
            (Recorder::unsaved(), TempDir::new().unwrap(), cluster.clone());
        recorder.listen(move |record| heard.lock().unwrap().recorded.push(in_words(&record.event)));
        let request = SandboxRequest {
            recorder,
            folder: folder.path().into(),
            settings: ControllerSettings::DEFAULT,
        };
        let client = kube::Config::new(url.parse().unwrap()).try_into().unwrap();
        let pods = ControllerPods::default();
        let follower = PodFollower::start(&client, &pods, "plumbline-1", &request).await.unwrap();
        Self { cluster, changes, follower, folder }
    }

    fn change(&self, change: &str, name: &str, restarts: u32) {
        let status = json!({
            "name": "controller", "image": "", "imageID": "", "ready": true, "restartCount": restarts,
            "state": {"running": {}}, "lastState": {"terminated": {"exitCode": 137, "reason": "OOMKilled"}},
        });
        let pod = json!({
            "apiVersion": "v1", "kind": "Pod",
            "metadata": {"name": name, "uid": name, "resourceVersion": "2"},
            "spec": {"containers": [{"name": "mesh"}, {"name": "controller", "image": "k:1.14.0@sha256:0"}]},
            "status": {"containerStatuses": [status]},
        });
        self.changes.unbounded_send(json!({"type": change, "object": pod})).unwrap();
    }

    /// Each line is stamped with its number, and says it of our claim and of another's.
    fn serve(&self, pod: &str, previous: bool, numbers: &[u32]) {
        let line = |number, claim| {
            let fields = json!({"level": "INFO", "message": format!("line {number}"), "NodeClaim": {"name": claim}});
            format!("2026-01-01T00:00:00.{number}Z {fields}\n")
        };
        let text = numbers.iter().flat_map(|it| [line(it, "plumbline-1-a"), line(it, "theirs")]);
        self.cluster.lock().unwrap().logs.insert((pod.into(), previous), text.collect());
    }

    async fn fail_reads(&self) {
        self.cluster.lock().unwrap().logs.clear();
        self.until(|cluster| cluster.failed_reads > 0).await;
    }

    async fn wait_for(&self, words: &str) {
        self.until(|cluster| cluster.recorded.iter().any(|it| it == words)).await;
    }

    async fn until(&self, condition: impl Fn(&Cluster) -> bool) {
        let cluster = || self.cluster.lock().unwrap();
        let met = poll_until("the condition", async || Ok(condition(&cluster()))).await;
        met.unwrap_or_else(|error| panic!("{error} after {:?}", cluster().recorded));
    }

    async fn finish(&self) -> String {
        self.follower.finish().await;
        self.cluster.lock().unwrap().recorded.join(", ")
    }
}

async fn pods(State(cluster): State<Arc<Mutex<Cluster>>>, Query(query): Parameters) -> Body {
    if !query.contains_key("watch") {
        return json!({"metadata": {"resourceVersion": "1"}, "items": []}).to_string().into();
    }
    let changes = cluster.lock().unwrap().changes.take().unwrap();
    Body::from_stream(changes.map(|change| Ok::<_, Infallible>(format!("{change}\n"))))
}

async fn log(
    State(cluster): State<Arc<Mutex<Cluster>>>,
    Path(pod): Path<String>,
    Query(query): Parameters,
) -> Result<String, StatusCode> {
    assert_eq!(query["container"], "controller");
    let mut cluster = cluster.lock().unwrap();
    let log = cluster.logs.get(&(pod, query.contains_key("previous"))).cloned();
    cluster.failed_reads += u32::from(log.is_none());
    log.ok_or(StatusCode::INTERNAL_SERVER_ERROR)
}

fn in_words(event: &Event) -> String {
    match event {
        Event::Log(line) => line.message.clone(),
        Event::Controller(ControllerEvent::Started { replica, version }) => {
            format!("{replica} starts {}", version.unwrap())
        }
        Event::Controller(ControllerEvent::Crashed { replica, status }) => {
            format!("{replica} has {status}")
        }
        Event::Controller(ControllerEvent::Stopped { replica }) => format!("{replica} stops"),
        Event::Gap { .. } => "gap".into(),
        other => format!("{other:?}"),
    }
}

#[tokio::test]
async fn each_of_our_lines_is_recorded_once_across_a_crash_and_a_new_leader() {
    let fixture = Fixture::start().await;
    fixture.serve("a", false, &[1]);
    fixture.change("ADDED", "a", 0);
    fixture.wait_for("line 1").await;

    fixture.fail_reads().await;
    fixture.serve("a", true, &[1, 2]);
    fixture.change("MODIFIED", "a", 1);
    fixture.wait_for("line 2").await;
    fixture.serve("a", false, &[3]);
    fixture.wait_for("line 3").await;

    fixture.serve("b", false, &[4]);
    fixture.change("DELETED", "a", 1);
    fixture.change("ADDED", "b", 0);
    fixture.wait_for("line 4").await;
    fixture.serve("b", false, &[4, 5]);

    assert_eq!(
        fixture.finish().await,
        "a starts v1.14.0, line 1, a has exit status 137 (OOMKilled), a starts v1.14.0, line 2, \
         line 3, a stops, b starts v1.14.0, line 4, line 5"
    );
    let file = std::fs::read_to_string(fixture.folder.path().join("controller.log")).unwrap();
    assert_eq!((file.lines().count(), file.contains("theirs")), (5, false));
}

#[tokio::test]
async fn a_log_that_cannot_be_read_is_a_gap() {
    let fixture = Fixture::start().await;
    fixture.change("ADDED", "a", 0);
    fixture.fail_reads().await;
    assert_eq!(fixture.finish().await, "a starts v1.14.0, gap");
}

#[tokio::test]
async fn a_controller_that_never_ran_is_a_gap() {
    assert_eq!(Fixture::start().await.finish().await, "gap");
}
