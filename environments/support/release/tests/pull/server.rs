//! A real registry server on loopback, and releases of our own making to fill it with.

use std::{
    fs,
    path::PathBuf,
    process::{Child, Command, Stdio},
};

use flate2::{Compression, write::GzEncoder};
use oci_client::{
    Client, Reference,
    client::{ClientConfig, ClientProtocol, ImageLayer},
    config::Architecture,
    manifest::{
        IMAGE_CONFIG_MEDIA_TYPE, IMAGE_LAYER_GZIP_MEDIA_TYPE, OCI_IMAGE_INDEX_MEDIA_TYPE,
        OCI_IMAGE_MEDIA_TYPE,
    },
    secrets::RegistryAuth,
};
use plumbline_process::ReservedPort;
use plumbline_release::Registry;
use serde_json::{Value, json};
use tempfile::TempDir;

pub struct Server {
    process: Child,
    folder: TempDir,
    pub address: String,
    client: Client,
}

impl Server {
    pub async fn start() -> Self {
        let (folder, port) = (TempDir::new().unwrap(), ReservedPort::new().unwrap());
        let address = format!("127.0.0.1:{}", port.number());
        let storage = json!({"filesystem": {"rootdirectory": folder.path()}});
        let settings = json!({"version": "0.1", "storage": storage, "http": {"addr": address}});
        let file = folder.path().join("settings.yaml");
        fs::write(&file, settings.to_string()).unwrap();
        let mut command = Command::new("docker-registry");
        command.arg("serve").arg(file).stdout(Stdio::null()).stderr(Stdio::null());
        let process = command.spawn().expect("docker-registry is on the PATH");
        let client =
            Client::new(ClientConfig { protocol: ClientProtocol::Http, ..Default::default() });
        let server = Self { process, folder, address, client };
        let listens = async || Ok(tokio::net::TcpStream::connect(&server.address).await.is_ok());
        plumbline_fixtures::poll_until("the registry to listen", listens).await.unwrap();
        server
    }

    pub fn registry(&self) -> Registry {
        Registry::mirror(&format!("http://{}/mirror", self.address)).unwrap()
    }

    /// An image whose top layer holds `program`, as an entry of an index.
    pub async fn push_image(&self, tag: &str, architecture: Architecture, program: &str) -> Value {
        let entrypoint = json!({"Entrypoint": ["/ko-app/controller"]});
        let rootfs = json!({"type": "layers", "diff_ids": []});
        let config = json!({"architecture": architecture, "os": "linux", "rootfs": rootfs, "config": entrypoint});
        let mut layers = Vec::new();
        for files in [
            [("ko-app/controller", "hidden")],
            [("ko-app/controller", program)],
            [("var/run/ko/a", "")],
        ] {
            layers.push(
                self.push_blob("controller", IMAGE_LAYER_GZIP_MEDIA_TYPE, archive(&files)).await,
            );
        }
        let config =
            self.push_blob("controller", IMAGE_CONFIG_MEDIA_TYPE, config.to_string().into()).await;
        let manifest = json!({"config": config, "layers": layers});
        let mut entry = self.push_manifest("controller", tag, OCI_IMAGE_MEDIA_TYPE, manifest).await;
        entry["platform"] = json!({"os": "linux", "architecture": architecture});
        entry
    }

    pub async fn push_index(&self, tag: &str, images: &[Value]) {
        self.push_manifest(
            "controller",
            tag,
            OCI_IMAGE_INDEX_MEDIA_TYPE,
            json!({"manifests": images}),
        )
        .await;
    }

    pub async fn push_chart(&self, tag: &str, files: &[(&str, &str)]) {
        let name = files[0].0.split('/').next().unwrap();
        let config = "application/vnd.cncf.helm.config.v1+json";
        let config = self.push_blob(name, config, b"{}".into()).await;
        let content = "application/vnd.cncf.helm.chart.content.v1.tar+gzip";
        let content = self.push_blob(name, content, archive(files)).await;
        let manifest = json!({"config": config, "layers": [content]});
        self.push_manifest(name, tag, OCI_IMAGE_MEDIA_TYPE, manifest).await;
    }

    /// Where the server keeps the blob that has these bytes.
    pub fn stored(&self, bytes: Vec<u8>) -> PathBuf {
        let digest = descriptor("", bytes)["digest"].as_str().unwrap().replace("sha256:", "");
        let blobs = self.folder.path().join("docker/registry/v2/blobs/sha256");
        blobs.join(&digest[..2]).join(digest).join("data")
    }

    async fn push_blob(&self, repository: &str, media_type: &str, bytes: Vec<u8>) -> Value {
        let descriptor = descriptor(media_type, bytes.clone());
        let reference = self.reference(repository, "any").await;
        self.client
            .push_blob(&reference, bytes, descriptor["digest"].as_str().unwrap())
            .await
            .unwrap();
        descriptor
    }

    async fn push_manifest(
        &self,
        repository: &str,
        tag: &str,
        media_type: &str,
        mut manifest: Value,
    ) -> Value {
        (manifest["schemaVersion"], manifest["mediaType"]) = (2.into(), media_type.into());
        let (reference, body) = (self.reference(repository, tag).await, manifest.to_string());
        self.client
            .push_manifest_raw(&reference, body.clone(), media_type.parse().unwrap())
            .await
            .unwrap();
        descriptor(media_type, body.into())
    }

    async fn reference(&self, repository: &str, tag: &str) -> Reference {
        self.client.store_auth_if_needed(&self.address, &RegistryAuth::Anonymous).await;
        format!("{}/mirror/{repository}:{tag}", self.address).parse().unwrap()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

fn descriptor(media_type: &str, bytes: Vec<u8>) -> Value {
    let layer = ImageLayer::new(bytes, media_type.into(), None);
    json!({"mediaType": media_type, "digest": layer.sha256_digest(), "size": layer.data.len()})
}

pub fn archive(files: &[(&str, &str)]) -> Vec<u8> {
    let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::none()));
    for (path, text) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(text.len() as u64);
        archive.append_data(&mut header, path, text.as_bytes()).unwrap();
    }
    archive.into_inner().unwrap().finish().unwrap()
}
