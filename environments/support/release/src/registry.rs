use std::fmt;

use anyhow::{Context, Result, ensure};
use oci_client::Reference;
use plumbline_history::Version;

use crate::{
    artifact::Artifact,
    session::{Login, PASSWORD_VARIABLE, Progress, Session, USERNAME_VARIABLE},
};

const OFFICIAL: &str = "public.ecr.aws/karpenter";

/// A registry path that holds the repositories `controller` and `karpenter-crd`.
#[derive(Clone)]
pub struct Registry {
    /// `host[:port][/path]`
    location: String,
    has_tls: bool,
    login: Option<Login>,
}

impl Registry {
    pub fn official() -> Self {
        Self { location: OFFICIAL.into(), has_tls: true, login: None }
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
        Ok(Self { location: location.into(), has_tls: scheme != "http", login: Login::of_mirror() })
    }

    /// The image for this machine's platform, or the chart.
    pub(crate) async fn find<'a>(
        &self,
        repository: &str,
        version: Version,
        progress: Progress<'a>,
    ) -> Result<Artifact<'a>> {
        let Version { major, minor, patch } = version;
        let reference: Reference =
            format!("{self}/{repository}:{major}.{minor}.{patch}").parse()?;
        let session = Session::new(&reference, self.has_tls, self.login.clone(), progress)?;
        let found = Artifact::find(session, reference.clone()).await;
        found.with_context(|| format!("cannot pull {reference}"))
    }
}

impl fmt::Display for Registry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.location)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mirror_is_read_in_the_forms_that_people_write() {
        for address in ["a.test:5000/k", "oci://a.test:5000/k/", "https://a.test:5000/k"] {
            let mirror = Registry::mirror(address).unwrap();
            assert_eq!((&*mirror.location, mirror.has_tls), ("a.test:5000/k", true));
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
