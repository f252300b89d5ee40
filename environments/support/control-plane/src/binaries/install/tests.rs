use std::sync::{
    Arc, Mutex,
    atomic::{AtomicUsize, Ordering},
};

use axum::{Json, Router, routing::get};
use futures::future::try_join_all;
use serde_json::json;
use sha2::{Digest, Sha256};
use tokio::net::TcpListener;

use super::*;
use crate::{binaries::is_executable, components::Component};

/// Holds `bin/etcd`, an empty shell script.
const ARCHIVE: &[u8] = include_bytes!("one-script.tar.bz2");
const FILE: &str = "etcd-1.0-b_2.tar.bz2";

struct Mirror {
    url: String,
    downloads: Arc<AtomicUsize>,
    cache: tempfile::TempDir,
    said: Mutex<String>,
}

impl Mirror {
    async fn start() -> Self {
        let downloads = Arc::new(AtomicUsize::new(0));
        let counter = downloads.clone();
        let archive = move || {
            counter.fetch_add(1, Ordering::SeqCst);
            async { ARCHIVE }
        };
        let build = |version, number| json!({"name": "etcd", "version": version, "build_number": number, "sha256": checksum()});
        let index = json!({"packages": {"older-build": build("1.0", 1), FILE: build("1.0", 2), "newer": build("2.0", 3)}});
        let routes = Router::new()
            .route(&format!("/secret/linux-64/{FILE}"), get(archive))
            .route("/secret/linux-64/repodata.json", get(Json(index)));
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/secret", listener.local_addr().unwrap());
        tokio::spawn(axum::serve(listener, routes).into_future());
        Self { url, downloads, cache: tempfile::tempdir().unwrap(), said: Mutex::default() }
    }

    async fn install(&self, pin: Option<(&str, &str)>) -> Result<PathBuf> {
        let pinned = pin.map(|(file, sha256)| Archive { file: file.into(), sha256: sha256.into() });
        let programs = &[Component::Etcd];
        let package =
            Package { name: "etcd", version: "1.0", platform: "linux-64", programs, pinned };
        let channel = || Channel::at(&self.url, reqwest::Client::builder().no_proxy());
        ensure(&package, self.cache.path(), channel, &|line| {
            self.said.lock().unwrap().push_str(line)
        })
        .await
    }
}

fn checksum() -> String {
    hex::encode(Sha256::digest(ARCHIVE))
}

#[tokio::test]
async fn runs_that_start_together_download_once() {
    let (mirror, checksum) = (Mirror::start().await, checksum());
    let folders =
        try_join_all((0..8).map(|_| mirror.install(Some((FILE, &checksum))))).await.unwrap();
    assert!(folders.iter().all(|folder| is_executable(&folder.join("etcd"))));
    assert_eq!(mirror.downloads.load(Ordering::SeqCst), 1);
}

#[tokio::test]
async fn a_wrong_checksum_installs_nothing() {
    let mirror = Mirror::start().await;
    let error = mirror.install(Some((FILE, "00"))).await.unwrap_err();
    assert!(error.to_string().ends_with("should have 00"), "{error}");
    let left: Vec<_> =
        fs::read_dir(&mirror.cache).unwrap().map(|it| it.unwrap().file_name()).collect();
    assert_eq!(left, ["install.lock"]);
}

#[tokio::test]
async fn without_a_pin_the_index_names_the_newest_build_and_a_damaged_cache_is_repaired() {
    let mirror = Mirror::start().await;
    let program = mirror.install(None).await.unwrap().join("etcd");
    fs::remove_file(&program).unwrap();
    mirror.install(None).await.unwrap();
    assert!(is_executable(&program));
}

#[tokio::test]
async fn a_failed_download_does_not_show_the_path_of_the_mirror() {
    let error = Mirror::start().await.install(Some(("absent.conda", ""))).await.unwrap_err();
    assert_eq!(
        format!("{error:#}"),
        "cannot download linux-64/absent.conda from 127.0.0.1: it answered 404 Not Found"
    );
}

#[tokio::test]
async fn a_changed_program_is_named_and_installed_again_and_a_copied_one_is_kept() {
    let mirror = Mirror::start().await;
    let folder = mirror.install(None).await.unwrap();
    let program = folder.join("etcd");
    let whole = fs::read(&program).unwrap();
    fs::write(&program, &whole).unwrap();
    mirror.install(None).await.unwrap();
    assert_eq!(mirror.downloads.load(Ordering::SeqCst), 1);

    for (damage, has_checksums) in [(whole.len(), true), (1, true), (0, false), (1, false)] {
        fs::write(&program, vec![b'?'; damage]).unwrap();
        if !has_checksums {
            fs::remove_file(folder.join("checksums.json")).unwrap();
        }
        mirror.said.lock().unwrap().clear();
        mirror.install(None).await.unwrap();
        assert_eq!(fs::read(&program).unwrap(), whole);
        assert!(mirror.said.lock().unwrap().contains(&format!("{} is damaged", program.display())));
    }
}
