//! An image or a chart in a registry. All that is read of it is checked against its digest.

use std::{
    fs::File,
    io::{BufReader, Seek, Write},
};

use anyhow::{Context, Result, bail, ensure};
use oci_client::{
    Reference,
    client::current_platform_resolver,
    manifest::{
        IMAGE_MANIFEST_LIST_MEDIA_TYPE, IMAGE_MANIFEST_MEDIA_TYPE, OCI_IMAGE_INDEX_MEDIA_TYPE,
        OCI_IMAGE_MEDIA_TYPE, OciDescriptor, OciImageManifest, OciManifest,
    },
};
use reqwest::Response;
use sha2::{Digest, Sha256};

use crate::session::{Session, unreachable};

const MANIFEST_TYPES: [&str; 4] = [
    IMAGE_MANIFEST_MEDIA_TYPE,
    IMAGE_MANIFEST_LIST_MEDIA_TYPE,
    OCI_IMAGE_MEDIA_TYPE,
    OCI_IMAGE_INDEX_MEDIA_TYPE,
];

pub struct Artifact<'a> {
    session: Session<'a>,
    pub reference: Reference,
    pub manifest: OciImageManifest,
    pub digest: String,
}

impl<'a> Artifact<'a> {
    /// Of an index, takes the image for this machine's platform.
    pub async fn find(session: Session<'a>, reference: Reference) -> Result<Self> {
        let mut found = manifest(&session, reference.tag().unwrap_or_default()).await?;
        if let (OciManifest::ImageIndex(index), _) = &found {
            let ours = current_platform_resolver(&index.manifests);
            let ours = ours.context("it has no image for this machine's platform")?;
            found = manifest(&session, &ours).await?;
        }
        let (OciManifest::Image(manifest), digest) = found else {
            bail!("its index names another index")
        };
        Ok(Self { session, reference, manifest, digest })
    }

    /// A temporary file with one of its blobs.
    pub async fn download(&self, blob: &OciDescriptor) -> Result<File> {
        let download = async {
            let response = self.session.get(&format!("blobs/{}", blob.digest), "*/*").await?;
            save(response, Some(&blob.digest)).await
        };
        let saved = download.await.map(|(file, _)| file);
        saved.with_context(|| format!("cannot pull {} of {}", blob.digest, self.reference))
    }
}

/// `name` is a tag or a digest.
async fn manifest(session: &Session<'_>, name: &str) -> Result<(OciManifest, String)> {
    let response = session.get(&format!("manifests/{name}"), &MANIFEST_TYPES.join(", ")).await?;
    let stated = response.headers().get("docker-content-digest").cloned();
    let stated = stated.as_ref().and_then(|digest| digest.to_str().ok());
    let (file, digest) = save(response, name.contains(':').then_some(name).or(stated)).await?;
    let manifest = serde_json::from_reader(BufReader::new(file));
    Ok((manifest.context("what came is not a manifest")?, digest))
}

/// The body in a temporary file, and its digest.
async fn save(mut response: Response, expected: Option<&str>) -> Result<(File, String)> {
    let mut file = tempfile::tempfile().context("cannot make a temporary file")?;
    let mut hash = Sha256::new();
    while let Some(chunk) = response.chunk().await.map_err(unreachable)? {
        hash.update(&chunk);
        file.write_all(&chunk).context("cannot write to a temporary file")?;
    }
    let digest = format!("sha256:{}", hex::encode(hash.finalize()));
    ensure!(expected.is_none_or(|it| it == digest), "what came does not match its digest");
    file.rewind()?;
    Ok((file, digest))
}
