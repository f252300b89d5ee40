use jiff::Timestamp;
use plumbline_invariants::Evidence;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Something that is wrong, with all its repeats.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Trouble {
    pub kind: TroubleKind,
    /// Stays the same while a history grows and the trouble repeats.
    pub id: String,
    /// The names of the objects concerned, at most 100.
    pub subjects: Vec<String>,
    pub message: String,
    /// What to do about it.
    pub next: String,
    /// How many records show it.
    pub count: usize,
    /// When it began and when it last showed. Absent where the evidence has no times.
    pub first: Option<Timestamp>,
    pub last: Option<Timestamp>,
    /// Nothing in the evidence shows that it is over.
    pub lasting: bool,
    /// Its first and last records, in time order.
    pub evidence: Vec<Evidence>,
}

/// The worst first.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum TroubleKind {
    ControllerCrash,
    ClusterSync,
    AccessDenied,
    ClassNotReady,
    NoCapacity,
    LimitReached,
    Unschedulable,
    Churn,
    DisruptionBlocked,
    /// An error line that is neither of another kind nor routine.
    UnknownError,
    /// Information only.
    DriftReason,
}

impl TroubleKind {
    /// Such as `access-denied`.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

impl Trouble {
    /// It lasts and is more than information, so that the evidence cannot be called held.
    pub fn needs_attention(&self) -> bool {
        self.lasting && self.kind != TroubleKind::DriftReason
    }
}
