use std::{fmt, io::Seek, time::Duration};

use anyhow::{Context, Result, anyhow, ensure};
use oci_client::{
    Client, Reference,
    client::{ClientConfig, ClientProtocol},
    errors::{OciDistributionError, OciErrorCode},
    manifest::{OciDescriptor, OciImageManifest},
    secrets::RegistryAuth,
};
use plumbline_history::Version;

const OFFICIAL: &str = "public.ecr.aws/karpenter";
const USERNAME_VARIABLE: &str = "PLUMBLINE_MIRROR_USERNAME";
const PASSWORD_VARIABLE: &str = "PLUMBLINE_MIRROR_PASSWORD";
const SILENCE_LIMIT: Duration = Duration::from_secs(60);

/// A registry path that holds the repositories `controller` and `karpenter-crd`.
#[derive(Clone)]
pub struct Registry {
    /// `host[:port][/path]`
    location: String,
    protocol: ClientProtocol,
    login: RegistryAuth,
}

impl Registry {
    pub fn official() -> Self {
        Self {
            location: OFFICIAL.into(),
            protocol: ClientProtocol::Https,
            login: RegistryAuth::Anonymous,
        }
    }

    /// `host[:port][/path]`, with `http://` before it for a registry without TLS.
    pub fn mirror(address: &str) -> Result<Self> {
        ensure!(
            !address.contains('@'),
            "a mirror's address may hold no login; set {USERNAME_VARIABLE} and {PASSWORD_VARIABLE}"
        );
        let (scheme, location) = address.split_once("://").unwrap_or(("https", address));
        let location = location.trim_end_matches('/');
        let host = location.split('/').next().unwrap_or_default();
        // A name without a registry in it would be looked up on Docker Hub.
        let reference = format!("{location}/controller").parse::<Reference>();
        ensure!(
            matches!(scheme, "http" | "https" | "oci")
                && reference.is_ok_and(|it| it.registry() == host),
            "the mirror {address:?} is not a registry path; write one like \
             registry.example.com/karpenter"
        );
        let protocol = if scheme == "http" { ClientProtocol::Http } else { ClientProtocol::Https };
        let login = match (std::env::var(USERNAME_VARIABLE), std::env::var(PASSWORD_VARIABLE)) {
            (Ok(username), Ok(password)) => RegistryAuth::Basic(username, password),
            _ => RegistryAuth::Anonymous,
        };
        Ok(Self { location: location.into(), protocol, login })
    }

    /// The image for this machine's platform, or the chart. Its manifest's digest is verified.
    pub(crate) async fn find(&self, repository: &str, version: Version) -> Result<Artifact> {
        let Version { major, minor, patch } = version;
        let reference = format!("{self}/{repository}:{major}.{minor}.{patch}").parse()?;
        let client = Client::try_from(ClientConfig {
            protocol: self.protocol.clone(),
            connect_timeout: Some(SILENCE_LIMIT),
            read_timeout: Some(SILENCE_LIMIT),
            ..ClientConfig::default()
        })?;
        let (manifest, digest) = (client.pull_image_manifest(&reference, &self.login).await)
            .map_err(explain)
            .with_context(|| format!("cannot pull {reference}"))?;
        Ok(Artifact { client, reference, manifest, digest })
    }
}

impl fmt::Display for Registry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.location)
    }
}

pub(crate) struct Artifact {
    client: Client,
    pub reference: Reference,
    pub manifest: OciImageManifest,
    pub digest: String,
}

impl Artifact {
    /// A temporary file with one of its blobs, whose digest has been verified.
    pub async fn download(&self, blob: &OciDescriptor) -> Result<std::fs::File> {
        let mut file = tempfile::tempfile().context("cannot make a temporary file")?;
        let output = tokio::fs::File::from_std(file.try_clone()?);
        (self.client.pull_blob(&self.reference, blob, output).await)
            .map_err(explain)
            .with_context(|| format!("cannot pull {} of {}", blob.digest, self.reference))?;
        file.rewind()?;
        Ok(file)
    }
}

fn explain(error: OciDistributionError) -> anyhow::Error {
    use OciDistributionError::*;
    use OciErrorCode::{ManifestUnknown, NameUnknown};
    match error {
        RegistryError { envelope, .. }
            if envelope.errors.iter().any(|it| matches!(it.code, ManifestUnknown | NameUnknown)) =>
        {
            anyhow!("the registry has no such release; check the version")
        }
        UnauthorizedError { .. } | AuthenticationFailure(_) => anyhow!(
            "the registry refused the login; for a mirror, set {USERNAME_VARIABLE} and \
             {PASSWORD_VARIABLE}"
        ),
        DigestError(error) => anyhow!(error).context("what came does not match its digest"),
        // The address of a blob can be a signed one.
        RequestError(error) => anyhow!(error.without_url()).context(
            "the registry cannot be reached; --mirror names another, and --karpenter DIR needs none",
        ),
        other => other.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mirror_is_read_in_the_forms_that_people_write() {
        for address in ["a.test:5000/k", "oci://a.test:5000/k/", "https://a.test:5000/k"] {
            let mirror = Registry::mirror(address).unwrap();
            assert_eq!(
                (&*mirror.location, mirror.protocol),
                ("a.test:5000/k", ClientProtocol::Https)
            );
        }
    }

    #[test]
    fn a_mirror_that_names_no_registry_is_refused_and_a_login_is_not_repeated() {
        for address in ["", "karpenter", "team/karpenter", "ftp://a.test", "me:hunter2@a.test/k"] {
            let error = Registry::mirror(address).err().expect(address).to_string();
            assert!(!error.contains("hunter2"));
        }
    }
}
