//! Made-up logs, and what the invariants say of them.

pub use plumbline_invariants::Verdict::{self, Held, Inconclusive, Violated};
use plumbline_invariants::{Judgement, judge};

use crate::*;

pub const NODE: &str = "ip-10-4-7-21.eu-west-1.compute.internal";
pub const INSTANCE: &str = "i-0c41d7e2b9a35f860";
pub const V0_23: &str = "5a7faa0";
pub const V0_30: &str = "f013f7b";
pub const V1_4: &str = "0871602";

pub fn at(second: i64) -> Timestamp {
    time("2025-05-06T08:00:00Z") + jiff::SignedDuration::from_secs(second)
}

/// A line of one release. `fields` is empty or begins with a comma.
pub fn line(commit: &str, second: i64, message: &str, fields: &str) -> String {
    let at = at(second);
    format!(
        r#"{{"level":"INFO","time":"{at}","logger":"controller","message":"{message}","commit":"{commit}"{fields}}}"#
    ) + "\n"
}

/// A line of v1.4 about a claim that has an instance.
pub fn about(claim: &str, second: i64, message: &str, fields: &str) -> String {
    let controller = r#""controller":"nodeclaim.lifecycle","controllerKind":"NodeClaim""#;
    let id = if claim == "web-x7k2p" { INSTANCE } else { "i-0fedcba9876543210" };
    let names =
        format!(r#""NodeClaim":{{"name":"{claim}"}},"provider-id":"aws:///eu-west-1a/{id}""#);
    line(V1_4, second, message, &format!(",{controller},{names}{fields}"))
}

pub fn healthy_join(claim: &str, second: i64) -> String {
    let node = r#","Node":{"name":"ip-10-4-9-9.eu-west-1.compute.internal"}"#;
    about(claim, second, "launched nodeclaim", "")
        + &about(claim, second + 30, "registered nodeclaim", node)
        + &about(claim, second + 50, "initialized nodeclaim", node)
}

/// The manifest of a claim that was launched at second 0 and has no Node.
pub fn waiting_claim() -> String {
    let start = at(0);
    format!(
        "apiVersion: karpenter.sh/v1
kind: NodeClaim
metadata:
  name: web-x7k2p
  uid: 7d1c
  creationTimestamp: \"{start}\"
  finalizers: [karpenter.sh/termination]
spec:
  nodeClassRef: {{name: private}}
status:
  providerID: aws:///eu-west-1a/{INSTANCE}
  imageID: ami-0aaa
  conditions:
  - {{type: Launched, status: \"True\", lastTransitionTime: \"{start}\"}}
  - {{type: Registered, status: Unknown, reason: NodeNotFound, lastTransitionTime: \"{start}\"}}
"
    )
}

pub struct Judged {
    pub judgement: Judgement,
    pub summary: Summary,
}

pub fn judged(text: &str) -> Judged {
    judged_files(&[text.as_bytes()], None)
}

pub fn judged_at(text: &str, second: i64) -> Judged {
    judged_files(&[text.as_bytes()], Some(at(second)))
}

pub fn judged_files(files: &[&[u8]], captured: Option<Timestamp>) -> Judged {
    let (history, summary) =
        read_files(files, &Options { captured, ..Options::default() }).unwrap();
    Judged { judgement: judge(&history), summary }
}

impl Judged {
    /// The reason and every message.
    pub fn text(&self) -> String {
        let messages = self.judgement.findings.iter().map(|finding| &finding.message);
        messages.chain(&self.judgement.reason).map(|text| format!("{text}\n")).collect()
    }

    #[track_caller]
    pub fn is(&self, verdict: Verdict) -> &Self {
        assert_eq!(self.judgement.verdict, verdict, "{}", self.text());
        self
    }

    #[track_caller]
    pub fn breaks(&self, invariant: &str) -> &Self {
        let mut findings = self.judgement.findings.iter();
        assert!(
            findings.any(|it| it.invariant == invariant && it.verdict == Violated),
            "{}",
            self.text()
        );
        self
    }

    #[track_caller]
    pub fn says(&self, words: &str) -> &Self {
        assert!(self.text().contains(words), "no {words:?} in:\n{}", self.text());
        self
    }

    #[track_caller]
    pub fn never_says(&self, words: &str) -> &Self {
        assert!(!self.text().contains(words), "{words:?} in:\n{}", self.text());
        self
    }
}
