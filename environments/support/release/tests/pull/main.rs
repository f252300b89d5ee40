#![cfg(target_os = "linux")]

mod limits;
mod server;

use std::{
    fs,
    os::unix::fs::PermissionsExt,
    sync::atomic::{AtomicU32, Ordering},
};

use oci_client::config::Architecture;
use plumbline_history::Version;
use plumbline_release::ReleaseCache;
use tempfile::TempDir;

use server::{Server, archive};

const VERSION: Version = Version::new(1, 14, 0);
const PROGRAM: &str = "the controller for this machine";
const TEMPLATE: &str = "metadata:
  annotations:
    {{- with .Values.additionalAnnotations }}
      {{- toYaml . | nindent 4 }}
    {{- end }}
    a: b
";

async fn published() -> (Server, ReleaseCache, TempDir) {
    let server = Server::start().await;
    let theirs = server.push_image("theirs", Architecture::s390x, "for another machine").await;
    let ours = server.push_image("ours", Architecture::default(), PROGRAM).await;
    server.push_index("1.14.0", &[theirs, ours]).await;
    let files =
        [("karpenter-crd/values.yaml", "a: b"), ("karpenter-crd/templates/pools.yaml", TEMPLATE)];
    server.push_chart("1.14.0", &files).await;
    let folder = TempDir::new().unwrap();
    let cache = ReleaseCache::new(server.registry(), folder.path());
    (server, cache, folder)
}

async fn failure(cache: &ReleaseCache, version: Version) -> String {
    let error = cache.pull(version, &|_| ()).await.unwrap_err();
    assert!(!cache.folder(version).exists());
    format!("{error:#}")
}

#[tokio::test]
#[ignore = "needs docker-registry"]
async fn a_release_becomes_a_folder_that_needs_no_registry_afterwards() {
    let (server, cache, _folder) = published().await;
    cache.pull(VERSION, &|_| ()).await.unwrap();
    drop(server);
    cache.pull(VERSION, &|_| panic!("it pulls again")).await.unwrap();

    let folder = cache.folder(VERSION);
    let text = |file| fs::read_to_string(folder.join(file)).unwrap();
    assert_eq!(text("controller"), PROGRAM);
    assert_ne!(folder.join("controller").metadata().unwrap().permissions().mode() & 0o100, 0);
    assert_eq!(text("VERSION"), "v1.14.0\n");
    assert_eq!(text("crds/pools.yaml"), "metadata:\n  annotations:\n    a: b\n");
    assert_eq!(fs::read_dir(folder.join("crds")).unwrap().count(), 1);
    assert!(failure(&cache, Version::new(1, 13, 0)).await.contains("--karpenter DIR"));
}

#[tokio::test]
#[ignore = "needs docker-registry"]
async fn the_controllers_chart_is_pulled_only_on_request_and_again_when_changed() {
    let (server, cache, _folder) = published().await;
    server.push_chart("1.14.0", &[("karpenter/templates/role.yaml", "kind: Role")]).await;
    cache.pull(VERSION, &|_| ()).await.unwrap();
    let role = cache.folder(VERSION).join("chart/templates/role.yaml");
    assert!(!role.exists());
    for _ in 0..2 {
        cache.pull_chart(VERSION, &|_| ()).await.unwrap();
        cache.pull_chart(VERSION, &|_| panic!("it pulls again")).await.unwrap();
        assert_eq!(fs::read_to_string(&role).unwrap(), "kind: Role");
        fs::write(&role, "kind: Rule").unwrap();
    }
    cache.pull(VERSION, &|_| panic!("the chart counts as damage")).await.unwrap();
}

#[tokio::test]
#[ignore = "needs docker-registry"]
async fn a_layer_that_does_not_match_its_digest_is_refused() {
    let (server, cache, _folder) = published().await;
    let stored = server.stored(archive(&[("ko-app/controller", PROGRAM)]));
    fs::write(stored, archive(&[("ko-app/controller", &PROGRAM.to_uppercase())])).unwrap();
    let error = failure(&cache, VERSION).await;
    assert!(error.contains("does not match its digest"), "{error}");
}

#[tokio::test]
#[ignore = "needs docker-registry"]
async fn of_many_at_once_one_pulls_and_a_damaged_folder_is_pulled_again() {
    let (_server, cache, _folder) = published().await;
    let pulls = AtomicU32::new(0);
    let count = |_: &str| _ = pulls.fetch_add(1, Ordering::Relaxed);
    let pull = || cache.pull(VERSION, &count);
    tokio::try_join!(pull(), pull(), pull()).unwrap();
    assert_eq!(pulls.load(Ordering::Relaxed), 1);

    let controller = cache.folder(VERSION).join("controller");
    for damaged in ["cut", &PROGRAM.to_uppercase()] {
        fs::write(&controller, damaged).unwrap();
        pull().await.unwrap();
        assert_eq!(fs::read_to_string(&controller).unwrap(), PROGRAM);
    }
}

#[tokio::test]
#[ignore = "needs docker-registry"]
async fn a_release_that_is_missing_or_for_another_machine_is_named() {
    let (server, cache, _folder) = published().await;
    let error = failure(&cache, Version::new(1, 99, 0)).await;
    assert!(error.contains("controller:1.99.0: the registry has no such release"), "{error}");

    server.push_image("1.13.0", Architecture::s390x, "for another machine").await;
    server.push_chart("1.13.0", &[("karpenter-crd/templates/pools.yaml", TEMPLATE)]).await;
    let error = failure(&cache, Version::new(1, 13, 0)).await;
    assert!(error.contains("only for s390x"), "{error}");
}
