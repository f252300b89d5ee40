use std::{env, fs, io::Write, net::TcpStream, process::Command};

use anyhow::Result;
use kube::api::GroupVersionKind;
use plumbline_history::{Action, ControllerEvent, Event, Verb, Version};
use plumbline_local::{Options, Provider, Release};
use plumbline_world::ControllerSettings;

use crate::{
    candidate,
    fixture::{Fixture, release_folder, running, under_test},
};

/// The last line of a release folder's script.
fn become_reference() -> Result<String> {
    Ok(format!("exec '{}' --become-reference", env::current_exe()?.display()))
}

async fn written(fixture: &Fixture, verb: Verb, resource: &str) -> Result<String> {
    let pick = |event: &Event| match event {
        Event::ApiWrite(write)
            if write.verb == verb && write.resource == resource && write.succeeded() =>
        {
            Some(write.object.clone())
        }
        _ => None,
    };
    fixture.seen(&format!("{verb:?} of {resource}"), pick).await
}

pub async fn a_pod_gets_a_node_and_the_history_says_who_did_what() -> Result<()> {
    let fixture = Fixture::open(under_test()?, ControllerSettings::DEFAULT).await?;
    fixture.request_a_node().await?;
    let claim = written(&fixture, Verb::Create, "nodeclaims").await?;
    assert!(claim.starts_with("pool-"), "{claim}");
    let initialized = |event: &Event| match event {
        Event::Log(line) if line.message == "initialized nodeclaim" => line.claim.clone(),
        _ => None,
    };
    assert_eq!(fixture.seen("the claim's initialization", initialized).await?, claim);

    fixture.sandbox.last_records().await;
    let memory = |event: &Event| match event {
        Event::Controller(ControllerEvent::Usage { peak_memory_bytes, .. }) => {
            Some(*peak_memory_bytes)
        }
        _ => None,
    };
    assert!(fixture.seen("usage", memory).await? > 0);
    assert_eq!(fixture.runs(), ["started controller"]);

    fixture.sandbox.keep_evidence().await?;
    fixture.sandbox.close().await?;
    assert!(fs::read_to_string(fixture.folder.path().join("controller.log"))?.contains(&claim));
    assert!(fixture.folder.path().join("kube-apiserver.log").exists());
    assert!(fixture.sandbox.client().apiserver_version().await.is_err());
    Ok(())
}

pub async fn a_kill_hits_whichever_replica_leads() -> Result<()> {
    let script = format!("exec '{}' {}", env::current_exe()?.display(), candidate::MARKER);
    let release = release_folder(&script, Some("v1.14.0"))?;
    let settings = ControllerSettings { replicas: 2, ..ControllerSettings::DEFAULT };
    let fixture = Fixture::open(running(Release::open(release.path())?), settings).await?;
    let leader = |event: &Event| match event {
        Event::Log(line) => line.message.strip_suffix(" leads").map(str::to_owned),
        _ => None,
    };
    let first = fixture.seen("a leader", leader).await?;
    fixture.sandbox.perform(Action::KillController).await?;
    candidate::leases(fixture.sandbox.client())
        .delete(candidate::LEASE, &Default::default())
        .await?;
    let second = if first == "controller" { "controller-2" } else { "controller" };
    let took_over = |event: &Event| leader(event).filter(|name| name == second);
    fixture.seen("the other replica lead", took_over).await?;
    fixture.sandbox.perform(Action::StartController).await?;
    fixture.sandbox.perform(Action::KillController).await?;
    let expected =
        [format!("stopped {first}"), format!("started {first}"), format!("stopped {second}")];
    assert_eq!(fixture.runs()[2..], expected);
    fixture.sandbox.close().await
}

pub async fn a_crash_is_recorded_and_an_unknown_cloud_call_breaks_the_sandbox() -> Result<()> {
    let script = format!("echo $$ $HTTPS_PROXY > \"$0.told\"\n{}", become_reference()?);
    let release = release_folder(&script, Some("v1.14.0"))?;
    let node_class = serde_json::json!({"kind": "OtherNodeClass"});
    let provider =
        Provider::Other { node_class: node_class.clone(), instance_types: vec!["small".into()] };
    let options = Options { provider, ..running(Release::open(release.path())?) };
    let fixture = Fixture::open(options, ControllerSettings::DEFAULT).await?;
    assert_eq!(fixture.sandbox.scope().node_class, node_class);
    let pool =
        plumbline_fixtures::on_demand().spec_over(fixture.sandbox.scope().node_pool.as_ref());
    assert_eq!(pool["template"]["spec"]["requirements"][0]["values"][0], "small");
    let told = fs::read_to_string(release.path().join("controller.told"))?;
    let (id, cloud) = told.trim().split_once(" http://").unwrap();

    Command::new("sh").args(["-c", "kill -s KILL $0", id]).status()?;
    let crash = |event: &Event| match event {
        Event::Controller(ControllerEvent::Crashed { status, .. }) => Some(status.clone()),
        _ => None,
    };
    assert_eq!(fixture.seen("the crash", crash).await?, "signal: 9 (SIGKILL)");
    assert!(fixture.sandbox.perform(Action::KillController).await.is_err());
    fixture.sandbox.perform(Action::StartController).await?;
    assert_eq!(fixture.runs(), ["started controller", "crashed controller", "started controller"]);

    let body = "Action=PaintInstances";
    let credential = "AWS4-HMAC-SHA256 Credential=dummy/20260101/us-east-1/ec2/aws4_request";
    let mut connection = TcpStream::connect(cloud)?;
    write!(connection, "POST / HTTP/1.1\r\nHost: {cloud}\r\nAuthorization: {credential}\r\n")?;
    write!(connection, "Content-Type: application/x-www-form-urlencoded\r\n")?;
    write!(connection, "Content-Length: {}\r\n\r\n{body}", body.len())?;
    let failure = fixture.seen("nothing", |_| None::<()>).await.unwrap_err().to_string();
    assert!(failure.contains("PaintInstances"), "{failure}");
    fixture.sandbox.close().await
}

pub async fn an_upgrade_replaces_the_controller_and_its_crds() -> Result<()> {
    let script = become_reference()?;
    let older = release_folder(&script, Some("v1.0.0"))?;
    let newer = release_folder(&script, Some("v1.1.0"))?;
    let crds = newer.path().join("crds/all.yaml");
    let name = "  name: nodepools.karpenter.sh";
    let labelled = format!("{name}\n  labels: {{release: newer}}");
    fs::write(&crds, fs::read_to_string(&crds)?.replace(name, &labelled))?;
    let upgrade_from = Some(Release::open(older.path())?);
    let options = Options { upgrade_from, ..running(Release::open(newer.path())?) };
    let settings = ControllerSettings { starts_older: true, ..ControllerSettings::DEFAULT };
    let fixture = Fixture::open(options, settings).await?;
    let kind = GroupVersionKind::gvk("apiextensions.k8s.io", "v1", "CustomResourceDefinition");
    let labels = async || {
        anyhow::Ok(fixture.api(&kind, None).get("nodepools.karpenter.sh").await?.metadata.labels)
    };
    assert_eq!(labels().await?, None);

    fixture.sandbox.perform(Action::UpgradeController).await?;
    assert_eq!(labels().await?.unwrap()["release"], "newer");
    assert_eq!(fixture.runs(), ["started controller", "stopped controller", "started controller"]);
    for minor in [0, 1] {
        let version = Some(Version::new(1, minor, 0));
        let started =
            Event::Controller(ControllerEvent::Started { replica: "controller".into(), version });
        fixture.seen("a start of each version", |event| (*event == started).then_some(())).await?;
    }
    assert!(fixture.sandbox.perform(Action::UpgradeController).await.is_err());
    fixture.sandbox.close().await
}
