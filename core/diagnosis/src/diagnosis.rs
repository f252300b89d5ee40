use serde::Serialize;

use crate::{Cause, Gap};

/// It displays as plain text for a terminal or a report.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Diagnosis {
    pub subject: Subject,
    pub remarks: Vec<String>,
    /// The likeliest comes first.
    pub findings: Vec<Finding>,
    pub unchecked: Vec<Unchecked>,
    /// Only those whose check had every fact that it needs.
    pub ruled_out: Vec<Cause>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind")]
pub enum Subject {
    NodeClaim {
        name: String,
        instance: Option<String>,
    },
    #[serde(rename = "EC2NodeClass")]
    NodeClass {
        name: String,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Finding {
    pub cause: Cause,
    pub confidence: Confidence,
    pub evidence: Vec<String>,
    pub fixes: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Confidence {
    /// The instance, EC2 or Karpenter reports this failure.
    Confirmed,
    /// The configuration, as read, cannot work.
    Likely,
    /// It is suspect, and something that was not read could make it work.
    Possible,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Unchecked {
    pub cause: Cause,
    #[serde(flatten)]
    pub gap: Gap,
}

impl Diagnosis {
    pub fn first_cause(&self) -> Option<Cause> {
        self.findings.first().map(|finding| finding.cause)
    }

    /// Every check was made, and none found anything.
    pub fn is_clean(&self) -> bool {
        self.findings.is_empty() && self.unchecked.is_empty()
    }
}
