//! From facts to a diagnosis, with no I/O.

mod console;
mod dns;
mod firewalls;
mod image;
mod key_policy;
mod keys;
mod mapping;
mod policies;
mod reachability;
mod routes;
mod stale;
mod status;

use std::collections::BTreeMap;

use plumbline_history::Conditions;

use crate::{Cause, Confidence, Diagnosis, Fact, Facts, Finding, Gap, Unchecked, cloud::Instance};

/// An error is the gap that stopped the check.
type Check = fn(&Facts, &mut Notes) -> Fact<()>;

const CHECKS: [(Cause, Check); 14] = [
    (Cause::ClassNotReady, status::class),
    (Cause::UnusableKey, keys::check),
    (Cause::InstanceEnded, status::instance),
    (Cause::NotAnEksImage, image::is_for_eks),
    (Cause::UnsuitedUserData, image::suits_user_data),
    (Cause::OutdatedImage, image::suits_cluster),
    (Cause::BrokenDns, dns::check),
    (Cause::NoRouteOut, routes::check),
    (Cause::BlockedWayOut, reachability::aws),
    (Cause::MissingPolicy, policies::check),
    (Cause::StaleCluster, stale::check),
    (Cause::ApiServerBlocked, reachability::api_server),
    (Cause::Unauthorised, mapping::check),
    (Cause::NodeRejected, status::registration),
];

/// Findings go by confidence, and then by the order in which a boot meets them.
pub fn rank(facts: &Facts) -> Diagnosis {
    let mut notes = BTreeMap::new();
    for (cause, check) in CHECKS {
        notes.entry(cause).or_insert_with(Notes::default).attempt(|notes| check(facts, notes));
    }
    console::check(facts, &mut notes);

    let mut diagnosis = Diagnosis {
        subject: facts.subject.clone(),
        remarks: remarks(facts),
        findings: Vec::new(),
        unchecked: Vec::new(),
        ruled_out: Vec::new(),
    };
    for (cause, Notes { confidence, evidence, fixes, gaps, does_not_apply }) in notes {
        match confidence {
            Some(confidence) => {
                diagnosis.findings.push(Finding { cause, confidence, evidence, fixes });
            }
            None if gaps.is_empty() && !does_not_apply => diagnosis.ruled_out.push(cause),
            None => {}
        }
        diagnosis.unchecked.extend(gaps.into_iter().map(|gap| Unchecked { cause, gap }));
    }
    diagnosis.findings.sort_by_key(|finding| (finding.confidence, finding.cause));
    diagnosis
}

fn remarks(facts: &Facts) -> Vec<String> {
    let lacks_attachments =
        |it: &Fact<Instance>| !it.as_ref().is_ok_and(|instance| instance.attachments.is_some());
    let remarks = [
        (has_joined(facts), "It has joined. Why a Node is not ready is not looked into."),
        (
            facts.claim.is_some() && facts.launch.is_none(),
            "It has no instance yet, so its node class was examined.",
        ),
        (
            facts.instance().is_some_and(lacks_attachments),
            "EC2 does not tell the instance's network and role, so its node class's were examined.",
        ),
        (
            matches!(facts.controller, Some(Err(Gap::Absent(_)))),
            "Karpenter has no Deployment here, so the cluster details that it gives nodes are unknown.",
        ),
    ];
    remarks.into_iter().filter(|(applies, _)| *applies).map(|(_, text)| text.into()).collect()
}

fn has_joined(facts: &Facts) -> bool {
    facts.claim.as_ref().is_some_and(|claim| claim.conditions.is_true(Conditions::REGISTERED))
}

/// What the check for one cause has seen.
#[derive(Default)]
struct Notes {
    /// The highest so far.
    confidence: Option<Confidence>,
    evidence: Vec<String>,
    fixes: Vec<String>,
    gaps: Vec<Gap>,
    does_not_apply: bool,
}

impl Notes {
    fn found(&mut self, confidence: Confidence, evidence: impl ToString, fix: impl ToString) {
        self.support(confidence, evidence);
        add_once(&mut self.fixes, fix.to_string());
    }

    /// Adds evidence that calls for no other fix.
    fn support(&mut self, confidence: Confidence, evidence: impl ToString) {
        self.confidence = Some(self.confidence.map_or(confidence, |old| old.min(confidence)));
        add_once(&mut self.evidence, evidence.to_string());
    }

    /// Makes a part of a check, so that a gap in it does not stop the rest.
    fn attempt(&mut self, part: impl FnOnce(&mut Self) -> Fact<()>) {
        if let Err(gap) = part(self) {
            add_once(&mut self.gaps, gap);
        }
    }

    fn skip(&mut self) -> Fact<()> {
        self.does_not_apply = true;
        Ok(())
    }
}

fn add_once<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if !list.contains(&item) {
        list.push(item);
    }
}

fn undecidable<T>(why: impl ToString) -> Fact<T> {
    Err(Gap::Undecidable(why.to_string()))
}
