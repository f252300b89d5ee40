//! A running account, a plain HTTP client for it, and the history that it writes.

use std::{
    sync::{
        Arc, Mutex,
        atomic::{AtomicU32, Ordering},
    },
    time::Duration,
};

use plumbline_fake_aws::{FakeAws, Settings};
use plumbline_fault_board::FaultBoard;
use plumbline_fixtures::poll_until;
use plumbline_history::{
    Action, CloudCall, Event, Fault, FaultId, Injection, InstanceId, InstanceState, Recorder,
};
use reqwest::{Client, Method, RequestBuilder};
use serde_json::Value;

pub const TIMEOUT: Duration = Duration::from_secs(60);
/// How long a test watches for something that must not happen.
pub const QUIET_PERIOD: Duration = Duration::from_millis(300);

pub struct Aws {
    pub fake: FakeAws,
    pub board: FaultBoard,
    pub http: Client,
    history: Arc<Mutex<Vec<Event>>>,
    next_fault: AtomicU32,
}

pub struct Response {
    pub status: u16,
    pub body: String,
}

pub fn settings() -> Settings {
    let moment = Duration::from_millis(10);
    Settings {
        cluster_ca: "the cluster's CA".into(),
        boot_time: moment,
        stop_time: moment,
        spot_warning_time: moment,
        ..Settings::default()
    }
}

pub fn signed(request: RequestBuilder, service: &str) -> RequestBuilder {
    let scope = format!("fake/20250101/us-east-1/{service}/aws4_request");
    request.header("authorization", format!("AWS4-HMAC-SHA256 Credential={scope}, Signature=0"))
}

/// `parameters` is a query string. Only `+` needs escaping in the tests' values.
pub fn with_form(request: RequestBuilder, action: &str, parameters: &str) -> RequestBuilder {
    let form = format!("Action={action}&{}", parameters.replace('+', "%2B"));
    request.header("content-type", "application/x-www-form-urlencoded").body(form)
}

pub async fn send(request: RequestBuilder) -> Response {
    let response = request.send().await.unwrap();
    Response { status: response.status().as_u16(), body: response.text().await.unwrap() }
}

impl Aws {
    pub async fn start() -> Self {
        Self::with(settings()).await
    }

    pub async fn with(settings: Settings) -> Self {
        let recorder = Recorder::unsaved();
        let history = Arc::<Mutex<Vec<Event>>>::default();
        let heard = history.clone();
        recorder.listen(move |record| heard.lock().unwrap().push(record.event.clone()));
        let board = FaultBoard::new(recorder.clone());
        let fake = FakeAws::start(settings, recorder, board.clone()).await.unwrap();
        let http = Client::builder().no_proxy().tls_certs_only([]).timeout(TIMEOUT).build();
        Self { fake, board, http: http.unwrap(), history, next_fault: AtomicU32::new(1) }
    }

    pub fn request(&self, method: Method, service: &str, path: &str) -> RequestBuilder {
        signed(self.http.request(method, self.fake.endpoint() + path), service)
    }

    pub fn form(&self, service: &str, action: &str, parameters: &str) -> RequestBuilder {
        with_form(self.request(Method::POST, service, "/"), action, parameters)
    }

    pub async fn ec2(&self, action: &str, parameters: &str) -> Response {
        send(self.form("ec2", action, parameters)).await
    }

    pub async fn iam(&self, action: &str, parameters: &str) -> Response {
        send(self.form("iam", action, parameters)).await
    }

    pub async fn json(&self, service: &str, action: &str, input: Value) -> Value {
        let request = self.request(Method::POST, service, "/").json(&input);
        send(request.header("x-amz-target", format!("Service.{action}"))).await.json()
    }

    pub async fn get(&self, service: &str, path: &str) -> Value {
        send(self.request(Method::GET, service, path)).await.json()
    }

    pub fn perform(&self, action: Action) {
        self.fake.perform(&action).unwrap();
    }

    pub fn inject(&self, fault: Fault, times: Option<u32>) -> FaultId {
        let id = FaultId(self.next_fault.fetch_add(1, Ordering::Relaxed));
        self.board.inject(id, Injection { fault, skip: 0, times });
        id
    }

    pub fn history(&self) -> Vec<Event> {
        self.history.lock().unwrap().clone()
    }

    pub fn calls(&self, action: &str) -> Vec<CloudCall> {
        let calls = self.history().into_iter().filter_map(|event| match event {
            Event::CloudCall(call) if call.action == action => Some((*call).clone()),
            _ => None,
        });
        calls.collect()
    }

    /// Every state recorded for the instance.
    pub fn states(&self, id: &InstanceId) -> Vec<InstanceState> {
        let states = self.history().into_iter().filter_map(|event| match event {
            Event::Instance(instance) if instance.id == *id => Some(instance.state),
            _ => None,
        });
        states.collect()
    }

    pub async fn reaches(&self, id: &InstanceId, state: InstanceState) {
        poll_until(state.name(), async || Ok(self.states(id).contains(&state))).await.unwrap();
    }
}

impl Response {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap()
    }

    /// The text of every element whose path ends like this, such as `instanceIds/item`.
    pub fn all(&self, path: &str) -> Vec<String> {
        let document = roxmltree::Document::parse(&self.body).unwrap();
        let found = document.descendants().filter(|node| {
            let names = node.ancestors().map(|node| node.tag_name().name());
            node.is_element() && path.rsplit('/').zip(names).all(|(wanted, name)| wanted == name)
        });
        found.map(|node| node.text().unwrap_or_default().to_owned()).collect()
    }

    #[track_caller]
    pub fn one(&self, path: &str) -> String {
        let [found] = self.all(path).try_into().unwrap_or_else(|_| panic!("{path}: {}", self.body));
        found
    }

    #[track_caller]
    pub fn code(&self) -> String {
        self.one("Error/Code")
    }
}
