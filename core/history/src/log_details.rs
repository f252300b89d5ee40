//! What a log line says beyond a node's lifecycle. It is kept for lines that may tell of a trouble.

use jiff::SignedDuration;
use serde::{Deserialize, Serialize};

use crate::{Level, LogLine};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct LogDetails {
    /// `namespace/name`
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pod: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pool: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub node_class: Option<String>,
    /// Why a claim drifted, or why an offering is unavailable.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instance_type: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub zone: Option<String>,
    /// How long the controller says that it has waited for its cluster state.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub waited: Option<SignedDuration>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub panic: Option<Panic>,
    /// How many lines this one counts as, in a log that was too long to keep whole.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub counts_as: Option<usize>,
    /// The claim or Node of a line that has no place on its timeline.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub object: Option<String>,
    /// Neither the line nor a neighbour had a time, so its record's is only a place in the history.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub timeless: bool,
}

/// A Go panic, whose value is the line's `error`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Panic {
    /// It ended the process. Any other was recovered, unless a fatal one follows it.
    pub fatal: bool,
    /// The innermost frames that are Karpenter's own.
    pub frames: Vec<Frame>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Frame {
    /// Such as `disruption.filterOutSameType`.
    pub function: String,
    /// Such as `multinodeconsolidation.go:213`.
    pub place: Option<String>,
}

impl LogLine {
    pub fn panic(&self) -> Option<&Panic> {
        self.details.as_ref()?.panic.as_ref()
    }
}

/// Every warning and error, and the few troubles that Karpenter logs below those levels.
#[doc(hidden)]
pub fn may_tell_of_trouble(level: Level, message: &str) -> bool {
    const STARTS: [&str; 9] = [
        "waiting on cluster sync",
        "removing offering from offerings",
        "marking drifted",
        "Observed a panic",
        "ignoring pod",
        "no nodepools found",
        "no dynamic nodepools found",
        "skipping, nodepool requirements",
        "skipping pod with Dynamic",
    ];
    level >= Level::Warn || STARTS.iter().any(|start| message.starts_with(start))
}

/// The words that stay the same when a message repeats, which leaves out ids, numbers and names.
#[doc(hidden)]
pub fn fixed_words(text: &str) -> impl Iterator<Item = &[u8]> {
    let is_in_a_word = |byte: &u8| byte.is_ascii_alphanumeric() || b"-_".contains(byte);
    let words = text.as_bytes().split(move |byte| !is_in_a_word(byte));
    words.filter(|word| !word.is_empty() && word.iter().all(u8::is_ascii_alphabetic))
}
