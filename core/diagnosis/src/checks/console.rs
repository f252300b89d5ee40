//! Known errors on the serial console. A finding gives the phrase from this table and its line
//! number, and nothing of the line itself, since a traced script prints its secrets there.

use std::collections::BTreeMap;

use super::{Notes, has_joined};
use crate::{
    Cause::{self, *},
    Confidence::{self, *},
    Facts, Gap,
};

struct ConsolePattern {
    phrases: &'static [&'static str],
    /// It confirms the first of these that the configuration shows, and else suggests the first.
    causes: &'static [Cause],
    /// How much it means with nothing else to go on.
    confidence: Confidence,
    fix: &'static str,
}

const MATCH_FAMILY: &str = "Set amiFamily to the family that the image was built from.";
/// cloud-init says this of every NodeConfig, also on an image where nodeadm then reads it.
const UNHANDLED_NODE_CONFIG: &str = "Unhandled unknown content-type";

const PATTERNS: [ConsolePattern; 9] = [
    ConsolePattern {
        phrases: &[
            "bootstrap.sh has been removed",
            "could not find NodeConfig",
            "Error parsing TOML",
        ],
        causes: &[UnsuitedUserData],
        confidence: Confirmed,
        fix: MATCH_FAMILY,
    },
    ConsolePattern {
        phrases: &["bootstrap.sh: No such file", UNHANDLED_NODE_CONFIG, "Unhandled non-multipart"],
        causes: &[UnsuitedUserData, NotAnEksImage],
        confidence: Likely,
        fix: MATCH_FAMILY,
    },
    ConsolePattern {
        phrases: &["in /etc/eks/eni-max-pods.txt"],
        causes: &[OutdatedImage],
        confidence: Confirmed,
        fix: "Select an image that is newer than the instance type.",
    },
    ConsolePattern {
        phrases: &[
            "no such host",
            "Could not resolve host",
            "Temporary failure in name resolution",
        ],
        causes: &[BrokenDns],
        confidence: Possible,
        fix: "Check that the VPC's DNS servers resolve AWS's names and the cluster's endpoint.",
    },
    ConsolePattern {
        phrases: &["Connect timeout on endpoint URL", "i/o timeout"],
        causes: &[NoRouteOut, BlockedWayOut, ApiServerBlocked],
        confidence: Possible,
        fix: "Check what lies beyond the VPC, such as a transit gateway, a firewall or a proxy.",
    },
    ConsolePattern {
        phrases: &["UnauthorizedOperation"],
        causes: &[MissingPolicy],
        confidence: Likely,
        fix: "Allow the node role ec2:DescribeInstances, also in any boundary or SCP.",
    },
    ConsolePattern {
        phrases: &["certificate signed by unknown authority"],
        causes: &[StaleCluster],
        confidence: Possible,
        fix: "Check the certificate authority in the user data, and any proxy that ends TLS.",
    },
    ConsolePattern {
        phrases: &["Kernel panic", "You are in emergency mode", "No space left on device"],
        causes: &[BootError],
        confidence: Confirmed,
        fix: "Check the image, and the class's blockDeviceMappings.",
    },
    ConsolePattern {
        phrases: &[
            "Failed to run module scripts-user",
            "Failed to run module scripts_user",
            "Failed to start nodeadm",
            "Failed to start kubelet",
            "Dependency failed for Kubelet",
        ],
        causes: &[BootError],
        confidence: Likely,
        fix: "Check the class's userData and kubelet settings against \
              `aws ec2 get-console-output --latest`.",
    },
];

pub fn check(facts: &Facts, notes: &mut BTreeMap<Cause, Notes>) {
    let Some(launch) = facts.launch.as_ref().filter(|_| !has_joined(facts)) else { return };
    let own = notes.entry(BootError).or_default();
    let console = match &launch.console {
        Ok(console) if !console.trim().is_empty() => console,
        Ok(_) => return own.gaps.push(Gap::Absent("the instance has printed nothing".into())),
        Err(gap) => return own.gaps.push(gap.clone()),
    };
    let mut is_explained = false;
    for pattern in &PATTERNS {
        let Some(evidence) = pattern.seen_in(console) else { continue };
        // A unit that fails after another error is only its consequence.
        if is_explained && pattern.causes == [BootError] && pattern.confidence != Confirmed {
            continue;
        }
        let is_shown = |cause: &&Cause| notes.get(cause).is_some_and(|it| it.confidence.is_some());
        match pattern.causes.iter().find(is_shown) {
            Some(cause) => notes.entry(*cause).or_default().support(Confirmed, evidence),
            None => {
                let notes = notes.entry(pattern.causes[0]).or_default();
                notes.found(pattern.confidence, evidence, pattern.fix);
            }
        }
        is_explained = true;
    }
    notes.entry(BootError).or_default().does_not_apply = is_explained;
}

impl ConsolePattern {
    fn seen_in(&self, console: &str) -> Option<String> {
        let is_harmless =
            |phrase: &str| phrase == UNHANDLED_NODE_CONFIG && console.contains("nodeadm");
        self.phrases.iter().filter(|phrase| !is_harmless(phrase)).find_map(|phrase| {
            let line = console.lines().position(|line| line.contains(phrase))? + 1;
            Some(format!("line {line} of the console says `{phrase}`"))
        })
    }
}
