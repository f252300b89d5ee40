//! An API server that serves only lists, watches and one log, and whose clock can run fast.

use std::{
    collections::{BTreeMap, HashMap},
    convert::Infallible,
    sync::{Arc, OnceLock},
    time::Duration,
};

use anyhow::Result;
use axum::{
    Router,
    body::Body,
    extract::{Query, State},
    http::{Uri, header},
    response::{IntoResponse, Response},
};
use futures::{StreamExt, stream};
use jiff::{Timestamp, fmt::rfc2822::DateTimePrinter};
use serde_json::{Value, json};
use tokio::{net::TcpListener, sync::watch};

/// `watch` sets its clock by the server's, so an hour passes in half a minute.
const SPEED: i32 = 120;
const WATCH_LENGTH: Duration = Duration::from_secs(30);
pub const LOG: &str = "log";
pub const CONTROLLER: &str = "controller";

#[derive(Clone)]
pub struct Server {
    pub url: String,
    store: watch::Sender<Store>,
    fast_since: Arc<OnceLock<Timestamp>>,
    log_followed: Arc<OnceLock<()>>,
}

/// By the plural of each kind. A resource version is a place among the changes of its kind.
#[derive(Default)]
struct Store {
    objects: HashMap<String, BTreeMap<String, Value>>,
    changes: HashMap<String, Vec<String>>,
}

impl Server {
    pub async fn start() -> Result<Self> {
        let listener = TcpListener::bind("127.0.0.1:0").await?;
        let url = format!("http://{}", listener.local_addr()?);
        let (store, fast_since, log_followed) = Default::default();
        let server = Self { url, store, fast_since, log_followed };
        let routes = Router::new().fallback(answer).with_state(server.clone());
        tokio::spawn(axum::serve(listener, routes).into_future());
        Ok(server)
    }

    pub fn speed_up(&self) -> Timestamp {
        *self.fast_since.get_or_init(Timestamp::now)
    }

    pub fn now(&self) -> Timestamp {
        let now = Timestamp::now();
        self.fast_since.get().map_or(now, |&since| since + now.duration_since(since) * SPEED)
    }

    pub fn log_is_followed(&self) -> bool {
        self.log_followed.get().is_some()
    }

    pub fn put(&self, kind: &str, object: &mut Value, is_gone: bool) {
        self.store.send_modify(|store| {
            let changes = store.changes.entry(kind.into()).or_default();
            object["metadata"]["resourceVersion"] = (changes.len() + 1).to_string().into();
            let change = if is_gone { "DELETED" } else { "MODIFIED" };
            changes.push(format!("{{\"type\":\"{change}\",\"object\":{object}}}\n"));
            let objects = store.objects.entry(kind.into()).or_default();
            match is_gone {
                true => objects.remove(&object["metadata"]["uid"].to_string()),
                false => objects.insert(object["metadata"]["uid"].to_string(), object.clone()),
            };
        });
    }

    pub fn log(&self, line: &Value) {
        let line = format!("{} {line}\n", self.now());
        self.store.send_modify(|store| store.changes.entry(LOG.into()).or_default().push(line));
    }

    fn version(&self, kind: &str) -> usize {
        self.store.borrow().changes.get(kind).map_or(0, Vec::len)
    }

    fn list(&self, kind: &str, from: usize, limit: usize) -> Value {
        let (version, store) = (self.version(kind), self.store.borrow());
        let objects = store.objects.get(kind).into_iter().flat_map(BTreeMap::values);
        let items: Vec<_> = objects.skip(from).take(limit).collect();
        let next = (items.len() == limit).then(|| (from + limit).to_string());
        json!({"metadata": {"resourceVersion": version.to_string(), "continue": next}, "items": items})
    }

    fn changes(&self, kind: &str, from: usize, length: Duration) -> Body {
        let start = (self.store.subscribe(), kind.to_owned(), from);
        let changes = stream::unfold(start, async |(mut store, kind, next)| {
            let has_more = |it: &Store| it.changes.get(&kind).is_some_and(|all| all.len() > next);
            let lines = store.wait_for(has_more).await.ok()?.changes[&kind][next..].to_vec();
            Some((Ok::<_, Infallible>(lines.concat()), (store, kind, next + lines.len())))
        });
        Body::from_stream(changes.take_until(tokio::time::sleep(length)))
    }
}

async fn answer(
    State(server): State<Server>,
    uri: Uri,
    Query(query): Query<HashMap<String, String>>,
) -> Response {
    let number = |name: &str| query.get(name).and_then(|it| it.parse::<usize>().ok());
    let kind = match uri.path() {
        "/api/v1/namespaces/kube-system/pods" => CONTROLLER,
        path => path.rsplit('/').next().unwrap_or_default(),
    };
    let body = match discovery(uri.path()) {
        Some(answer) => answer.to_string().into(),
        None if query.contains_key("follow") => {
            server.log_followed.get_or_init(|| ());
            server.changes(LOG, server.version(LOG), Duration::from_hours(24))
        }
        None if kind == LOG => Body::empty(),
        None if query.contains_key("watch") => {
            server.changes(kind, number("resourceVersion").unwrap_or(0), WATCH_LENGTH)
        }
        None => {
            let (from, limit) = (number("continue"), number("limit"));
            server.list(kind, from.unwrap_or(0), limit.unwrap_or(usize::MAX)).to_string().into()
        }
    };
    let date = DateTimePrinter::new().timestamp_to_rfc9110_string(&server.now());
    ([(header::DATE, date.unwrap_or_default())], body).into_response()
}

fn discovery(path: &str) -> Option<Value> {
    let resource = |kind: &str| json!({"kind": kind, "name": kind.to_lowercase() + "s"});
    let versions = json!([{"groupVersion": "karpenter.sh/v1", "version": "v1"}]);
    Some(match path {
        "/version" => json!({"gitVersion": "v1.33.0"}),
        "/apis" => json!({"groups": [{"name": "karpenter.sh", "versions": versions}]}),
        "/apis/karpenter.sh/v1" => json!({"resources": (["NodeClaim", "NodePool"].map(resource))}),
        _ => return None,
    })
}
