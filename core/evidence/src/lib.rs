//! Reads controller logs and kubectl output into a history.
//!
//! [`log_line`], [`snapshot`] and [`kube_event`] read what a live run receives. [`Evidence`] reads
//! what people paste: `input` turns bytes into clean lines, `formats` recognises what the lines are,
//! and `merge` puts all that was found on one clock.

mod collection;
mod controller_config;
mod error;
mod evidence;
mod formats;
mod input;
mod limits;
mod log;
mod merge;
mod objects;
mod parsed;
mod redaction;
mod releases;
mod secrets;
mod summary;
mod time;

#[doc(hidden)]
pub use collection::Collection;
pub use controller_config::controller_config;
pub use error::EvidenceError;
pub use evidence::{Evidence, HISTORY_FILE};
pub use log::{LiveLog, log_line};
pub use merge::{Options, Reading};
#[doc(hidden)]
pub use objects::is_kept_annotation;
pub use objects::{ManifestError, kube_event, snapshot};
pub use secrets::{is_public_setting, mask_variable, redact, scrub};
pub use summary::{Place, Summary, Unread};
pub use time::{NotATime, capture_time};
