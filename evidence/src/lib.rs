//! Reads controller logs and kubectl output into a history.

mod log;
mod objects;
mod redaction;
mod secrets;

pub use log::log_line;
pub use objects::{ManifestError, kube_event, snapshot};
pub use secrets::scrub;
