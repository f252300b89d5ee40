//! Errors that a healthy controller logs, and gets over by itself.

use super::prelude::*;

/// Two writers or a writer and a deletion raced, a call was cut off, or it is to be tried again.
const RETRIED: [&str; 16] = [
    "the object has been modified",
    "Operation cannot be fulfilled",
    "\" not found",
    "context canceled",
    "no nodepools found",
    "no nodepools or provisioners found",
    "RequestLimitExceeded",
    "Throttling",
    "InvalidInstanceID.NotFound",
    "InvalidLaunchTemplateName.NotFoundException",
    "InvalidLaunchTemplateId.NotFound",
    "etcdserver: leader changed",
    "http2: client connection lost",
    "TLS handshake error",
    "failed looking up pod eviction reason",
    "candidate is already being",
];

/// The controller says so at the level of an error, and carries on as before.
const NOTICES: [&str; 4] = [
    "not compatible with K8s version",
    "not compatible with kubernetes version",
    "loading log configuration through the configmap is deprecated",
    "cost tracking will undercount",
];

const MOST_RETRIES: usize = 5;
const LONGEST_RETRYING: SignedDuration = SignedDuration::from_mins(5);

pub fn is_routine(it: &Symptom) -> bool {
    it.says(&RETRIED) || is_notice(it)
}

pub fn is_notice(it: &Symptom) -> bool {
    it.says(&NOTICES)
}

/// Whether it failed for one object so often and so long that the controller did not get over it.
pub fn persists(group: &Group) -> bool {
    let mut periods = foldhash::HashMap::default();
    group.0.iter().any(|it| {
        let subject = (it.names().next(), between(&it.text, "\"", "\""));
        let (began, last, count) = periods.entry(subject).or_insert((it.at(), it.at(), 0_usize));
        // Retries back off to twice the time so far, and what comes later is another race.
        let so_far = last.duration_since(*began);
        if it.at().duration_since(*last) > so_far.saturating_mul(2).clamp(PASSING, RETRIED_WITHIN) {
            (*began, *count) = (it.at(), 0);
        }
        (*last, *count) = (it.at(), count.saturating_add(1));
        *count > MOST_RETRIES && last.duration_since(*began) >= LONGEST_RETRYING
    })
}
