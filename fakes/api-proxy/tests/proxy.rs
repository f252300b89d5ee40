//! The proxy between a client and a real API server.
#![cfg(target_os = "linux")]

use std::{
    pin::pin,
    time::{Duration, Instant},
};

use futures::{Stream, StreamExt};
use jiff::SignedDuration;
use k8s_openapi::api::core::v1::ConfigMap;
use kube::{
    Api, Client, Config, ResourceExt,
    api::{DeleteParams, ObjectMeta, WatchEvent},
    config::Kubeconfig,
};
use plumbline_api_proxy::ApiProxy;
use plumbline_control_plane::{Binaries, ControlPlane, kubeconfig};
use plumbline_fault_board::FaultBoard;
use plumbline_history::*;
use tokio::{
    sync::mpsc,
    time::{sleep, timeout},
};

const FAULT: FaultId = FaultId(1);
/// How long a test watches for something that must not happen.
const QUIET_PERIOD: Duration = Duration::from_millis(300);

struct TestProxy {
    proxied: Api<ConfigMap>,
    direct: Api<ConfigMap>,
    faults: FaultBoard,
    events: mpsc::UnboundedReceiver<Event>,
    proxy: ApiProxy,
    _plane: ControlPlane,
}

async fn client(proxy: &ApiProxy, token: &str) -> Client {
    let access = Kubeconfig::from_yaml(&kubeconfig(&proxy.url(), proxy.ca_pem(), token)).unwrap();
    let mut config = Config::from_custom_kubeconfig(access, &Default::default()).await.unwrap();
    (config.default_retry, config.proxy_url) = (false, None);
    config.try_into().unwrap()
}

impl TestProxy {
    async fn start() -> Self {
        let plane = ControlPlane::start(&Binaries::ensure(&|_| {}).await.unwrap()).await.unwrap();
        let recorder = Recorder::unsaved();
        let (sender, events) = mpsc::unbounded_channel();
        recorder.listen(move |record| drop(sender.send(record.event.clone())));
        let faults = FaultBoard::new(recorder.clone());
        let proxy = ApiProxy::start(plane.client(), recorder, faults.clone()).await.unwrap();
        let proxied = Api::default_namespaced(client(&proxy, proxy.token()).await);
        let direct = Api::default_namespaced(plane.client());
        Self { proxied, direct, faults, events, proxy, _plane: plane }
    }

    fn inject_once(&self, verb: Verb, effect: FaultEffect) {
        self.faults.heal(FAULT);
        let fault = Fault::ApiRequest { verb, resource: "configmaps".into(), effect };
        self.faults.inject(FAULT, Injection { fault, skip: 0, times: Some(1) });
    }

    fn create(&self, name: &str) -> tokio::task::JoinHandle<kube::Result<ConfigMap>> {
        let metadata = ObjectMeta { name: Some(name.into()), ..ObjectMeta::default() };
        let (api, map) = (self.proxied.clone(), ConfigMap { metadata, ..ConfigMap::default() });
        tokio::spawn(async move { api.create(&Default::default(), &map).await })
    }

    async fn exists(&self, name: &str) -> bool {
        self.direct.get_opt(name).await.unwrap().is_some()
    }

    async fn next<T>(&mut self, pick: impl Fn(Event) -> Option<T>) -> T {
        loop {
            let event = timeout(Duration::from_secs(60), self.events.recv()).await;
            if let Some(picked) = pick(event.unwrap().unwrap()) {
                return picked;
            }
        }
    }

    async fn next_write(&mut self) -> ApiWrite {
        self.next(
            |event| if let Event::ApiWrite(write) = event { Some((*write).clone()) } else { None },
        )
        .await
    }

    async fn next_fault(&mut self) {
        self.next(|event| matches!(event, Event::Fault(_)).then_some(())).await;
    }
}

/// In steps, so that the proxy, which shares this thread, gets its turns on a starved machine too.
async fn quiet_period() {
    for _ in 0..30 {
        sleep(QUIET_PERIOD / 30).await;
    }
}

fn refusal() -> FaultEffect {
    FaultEffect::Refuse { status: 429, code: "TooManyRequests".into() }
}

fn status_of<T: std::fmt::Debug>(outcome: kube::Result<T>) -> u16 {
    match outcome {
        Err(kube::Error::Api(status)) => status.code,
        other => panic!("no refusal: {other:?}"),
    }
}

async fn next_added(
    watch: &mut (impl Stream<Item = kube::Result<WatchEvent<ConfigMap>>> + Unpin),
) -> Option<String> {
    match watch.next().await? {
        Ok(WatchEvent::Added(map)) => Some(map.name_any()),
        _ => None,
    }
}

#[tokio::test]
async fn writes_are_recorded_with_their_object_and_answer() {
    let mut test = TestProxy::start().await;
    let unauthorized = client(&test.proxy, "wrong").await;
    assert_eq!(status_of(unauthorized.apiserver_version().await), 401);

    let metadata = ObjectMeta { generate_name: Some("a-".into()), ..ObjectMeta::default() };
    let map = ConfigMap { metadata, ..ConfigMap::default() };
    let name = test.proxied.create(&Default::default(), &map).await.unwrap().name_any();
    let write = test.next_write().await;
    assert_eq!(
        (write.verb, write.status, write.object),
        (Verb::Create, 201, format!("default/{name}"))
    );

    assert_eq!(status_of(test.create(&name).await.unwrap()), 409);
    assert!(test.next_write().await.error.unwrap().ends_with("already exists"));

    test.proxied.get(&name).await.unwrap();
    test.proxied.delete(&name, &DeleteParams::default().dry_run()).await.unwrap();
    test.proxied.delete(&name, &DeleteParams::default().grace_period(7)).await.unwrap();
    let write = test.next_write().await;
    assert_eq!((write.verb, write.grace_seconds), (Verb::Delete, Some(7)));

    let request = http::Request::post("/api/v1/namespaces/default/configmaps")
        .header("accept", "application/vnd.kubernetes.protobuf")
        .header("content-type", "application/json");
    let request = request.body(serde_json::to_vec(&map).unwrap().into()).unwrap();
    test.proxied.clone().into_client().send(request).await.unwrap();
    assert!(test.next_write().await.object.starts_with("default/a-"));
}

#[tokio::test]
async fn each_disturbance_of_a_request_has_its_effect() {
    let mut test = TestProxy::start().await;
    test.inject_once(Verb::Create, refusal());
    assert_eq!(status_of(test.create("refused").await.unwrap()), 429);
    assert!(test.next_write().await.injected && !test.exists("refused").await);

    test.inject_once(Verb::Create, FaultEffect::LoseReply);
    assert!(test.create("lost").await.unwrap().is_err());
    assert!(test.next_write().await.succeeded() && test.exists("lost").await);

    test.inject_once(Verb::Create, FaultEffect::HoldReply);
    let call = test.create("reply");
    assert!(test.next_write().await.succeeded());
    quiet_period().await;
    assert!(!call.is_finished());
    test.faults.heal(FAULT);
    call.await.unwrap().unwrap();

    test.inject_once(Verb::Create, FaultEffect::HoldRequest);
    let call = test.create("request");
    test.next_fault().await;
    quiet_period().await;
    assert!(!test.exists("request").await);
    test.faults.heal(FAULT);
    call.await.unwrap().unwrap();

    test.next_write().await;
    test.inject_once(Verb::Create, FaultEffect::HoldRequest);
    let call = test.create("abandoned");
    test.next_fault().await;
    call.abort();
    quiet_period().await;
    test.faults.heal(FAULT);
    quiet_period().await;
    assert!(!test.exists("abandoned").await);

    test.inject_once(Verb::Get, FaultEffect::Delay(SignedDuration::from_millis(300)));
    let start = Instant::now();
    test.proxied.get("lost").await.unwrap();
    assert!(start.elapsed() >= Duration::from_millis(300));
}

#[tokio::test]
async fn an_open_watch_can_be_held_and_broken() {
    let mut test = TestProxy::start().await;
    let version = test.direct.list(&Default::default()).await.unwrap().metadata.resource_version;
    let parameters = kube::api::WatchParams::default().disable_bookmarks();
    let mut watch = pin!(test.proxied.watch(&parameters, &version.unwrap()).await.unwrap());
    test.proxy.watched("configmaps").await;

    test.inject_once(Verb::Watch, FaultEffect::HoldRequest);
    for name in ["first", "second"] {
        test.create(name).await.unwrap().unwrap();
    }
    test.next_fault().await;
    assert!(timeout(QUIET_PERIOD, watch.next()).await.is_err());
    test.faults.heal(FAULT);
    for name in ["first", "second"] {
        assert_eq!(next_added(&mut watch).await.as_deref(), Some(name));
    }

    test.inject_once(Verb::Watch, refusal());
    test.create("third").await.unwrap().unwrap();
    assert_eq!(next_added(&mut watch).await, None);
}
