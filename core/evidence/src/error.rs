use std::io;

use jiff::Timestamp;

use crate::{Place, limits::Limit};

#[derive(Debug, thiserror::Error)]
pub enum EvidenceError {
    #[error("cannot read {file}: {cause}")]
    Io { file: String, cause: io::Error },
    #[error("{place}: {limit}")]
    PastLimit { place: Place, limit: Limit },
    #[error("{file} is {what}; {cure}")]
    NotEvidence { file: String, what: &'static str, cure: &'static str },
    #[error(
        "nothing in the input is a Karpenter log, a Kubernetes object or an EC2 listing.\n{}\
         These commands give evidence that can be judged:\n  \
         kubectl logs -n kube-system -l app.kubernetes.io/name=karpenter --tail=-1\n  \
         kubectl get nodeclaims,nodes,events -o yaml",
        clues.iter().map(|clue| format!("{clue}\n")).collect::<String>()
    )]
    NothingRecognised { clues: Vec<String> },
    #[error(
        "{file} holds the time {latest}, so it cannot have been captured at {captured}; correct --at, and mind its time zone"
    )]
    CapturedTooEarly { file: String, latest: Timestamp, captured: Timestamp },
    #[error("{history} is a saved history, which is judged as it is; check {other} separately")]
    SavedAmongOthers { history: String, other: String },
    #[error(transparent)]
    Saved(#[from] plumbline_history::ReadError),
}
