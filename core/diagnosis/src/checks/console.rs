//! Known complaints on the serial console. A finding gives the phrase from this table and its line
//! number, and nothing of the line itself, since a traced script prints its secrets there.

use std::collections::BTreeMap;

use super::{Notes, has_joined};
use crate::{
    Cause::{self, *},
    Confidence::{self, *},
    Facts, Gap,
};

struct Complaint {
    phrases: &'static [&'static str],
    /// It confirms the first of these that the configuration shows, and else suggests the first.
    causes: &'static [Cause],
    /// How much it means with nothing else to go on.
    alone: Confidence,
    fix: &'static str,
}

const MATCH_FAMILY: &str = "Set amiFamily to the family that the image was built from.";
/// cloud-init says this of every NodeConfig, also on an image where nodeadm then reads it.
const UNHANDLED_NODE_CONFIG: &str = "Unhandled unknown content-type";

const COMPLAINTS: [Complaint; 9] = [
    Complaint {
        phrases: &[
            "bootstrap.sh has been removed",
            "could not find NodeConfig",
            "Error parsing TOML",
        ],
        causes: &[UnsuitedUserData],
        alone: Confirmed,
        fix: MATCH_FAMILY,
    },
    Complaint {
        phrases: &["bootstrap.sh: No such file", UNHANDLED_NODE_CONFIG, "Unhandled non-multipart"],
        causes: &[UnsuitedUserData, NotAnEksImage],
        alone: Likely,
        fix: MATCH_FAMILY,
    },
    Complaint {
        phrases: &["in /etc/eks/eni-max-pods.txt"],
        causes: &[OutdatedImage],
        alone: Confirmed,
        fix: "Select an image that is newer than the instance type.",
    },
    Complaint {
        phrases: &[
            "no such host",
            "Could not resolve host",
            "Temporary failure in name resolution",
        ],
        causes: &[BrokenDns],
        alone: Possible,
        fix: "Check that the VPC's DNS servers resolve AWS's names and the cluster's endpoint.",
    },
    Complaint {
        phrases: &["Connect timeout on endpoint URL", "i/o timeout"],
        causes: &[NoRouteOut, BlockedWayOut, ApiServerBlocked],
        alone: Possible,
        fix: "Check what lies beyond the VPC, such as a transit gateway, a firewall or a proxy.",
    },
    Complaint {
        phrases: &["UnauthorizedOperation"],
        causes: &[MissingPolicy],
        alone: Likely,
        fix: "Allow the node role ec2:DescribeInstances, also in any boundary or SCP.",
    },
    Complaint {
        phrases: &["certificate signed by unknown authority"],
        causes: &[StaleCluster],
        alone: Possible,
        fix: "Check the certificate authority in the user data, and any proxy that ends TLS.",
    },
    Complaint {
        phrases: &["Kernel panic", "You are in emergency mode", "No space left on device"],
        causes: &[BootError],
        alone: Confirmed,
        fix: "Check the image, and the class's blockDeviceMappings.",
    },
    Complaint {
        phrases: &[
            "Failed to run module scripts-user",
            "Failed to run module scripts_user",
            "Failed to start nodeadm",
            "Failed to start kubelet",
            "Dependency failed for Kubelet",
        ],
        causes: &[BootError],
        alone: Likely,
        fix: "Check the class's userData and kubelet settings against \
              `aws ec2 get-console-output --latest`.",
    },
];

pub fn weigh(facts: &Facts, notes: &mut BTreeMap<Cause, Notes>) {
    let Some(launch) = facts.launch.as_ref().filter(|_| !has_joined(facts)) else { return };
    let own = notes.entry(BootError).or_default();
    let console = match &launch.console {
        Ok(console) if !console.trim().is_empty() => console,
        Ok(_) => return own.gaps.push(Gap::Absent("the instance has printed nothing".into())),
        Err(gap) => return own.gaps.push(gap.clone()),
    };
    let mut is_explained = false;
    for complaint in &COMPLAINTS {
        let Some(evidence) = complaint.seen_in(console) else { continue };
        // A unit that fails after another complaint is only its consequence.
        if is_explained && complaint.causes == [BootError] && complaint.alone != Confirmed {
            continue;
        }
        let is_shown = |cause: &&Cause| notes.get(cause).is_some_and(|it| it.confidence.is_some());
        match complaint.causes.iter().find(is_shown) {
            Some(cause) => notes.entry(*cause).or_default().support(Confirmed, evidence),
            None => {
                let notes = notes.entry(complaint.causes[0]).or_default();
                notes.found(complaint.alone, evidence, complaint.fix);
            }
        }
        is_explained = true;
    }
    notes.entry(BootError).or_default().does_not_apply = is_explained;
}

impl Complaint {
    fn seen_in(&self, console: &str) -> Option<String> {
        let is_harmless =
            |phrase: &str| phrase == UNHANDLED_NODE_CONFIG && console.contains("nodeadm");
        self.phrases.iter().filter(|phrase| !is_harmless(phrase)).find_map(|phrase| {
            let line = console.lines().position(|line| line.contains(phrase))? + 1;
            Some(format!("line {line} of the console says `{phrase}`"))
        })
    }
}
