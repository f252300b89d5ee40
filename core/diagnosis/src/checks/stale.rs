use base64::prelude::{BASE64_STANDARD, Engine};

use super::{Notes, undecidable};
use crate::{Confidence::Likely, Fact, Facts, fact::if_present, user_data::authority};

const FIX: &str = "Correct it in the class's userData, or in Karpenter's settings (clusterName, \
    clusterEndpoint, clusterCABundle). `aws eks describe-cluster` gives the right values.";

pub fn check(facts: &Facts, notes: &mut Notes) -> Fact<()> {
    let (source, given) = match facts.controller.as_ref().map(if_present).transpose()? {
        Some(Some(settings)) => ("Karpenter's Deployment", settings),
        Some(None) => return notes.skip(),
        None => ("the user data", facts.user_data.as_ref()?),
    };
    let cluster = facts.cluster.as_ref()?;
    let mut found = |problem: String| notes.found(Likely, format!("{source} {problem}"), FIX);
    if let Some(name) = given.cluster_name.as_ref().filter(|name| **name != cluster.name) {
        found(format!("names the cluster {name}, not {}", cluster.name));
    }
    if let Some((given, real)) = given.endpoint.as_ref().zip(authority(&cluster.endpoint))
        && *given != real
    {
        found(format!("names the endpoint {given}, not {real}"));
    }
    let ca = given.certificate_authority.as_ref();
    if ca.is_some_and(|bundle| !holds(bundle, &cluster.certificate_authority)) {
        found("holds a certificate authority that is not the cluster's".into());
    }
    if given.cluster_name.is_none() && given.endpoint.is_none() {
        return undecidable(format!("{source} does not spell out a cluster"));
    }
    Ok(())
}

/// Both are PEM in Base64, and a bundle may hold further certificates.
fn holds(bundle: &str, certificate: &str) -> bool {
    let unwrapped = |encoded: &str| {
        let pem = BASE64_STANDARD.decode(encoded).unwrap_or_default();
        String::from_utf8_lossy(&pem).replace(char::is_whitespace, "")
    };
    unwrapped(bundle).contains(&unwrapped(certificate))
}
