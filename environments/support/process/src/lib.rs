//! Child processes that cannot outlive their parent or leave loopback.
//!
//! A child starts as a second copy of the running binary, which prepares itself and then becomes the
//! program. So every `main` that starts children calls [`run_if_helper`] first.

mod checksums;
mod child;
#[cfg_attr(not(target_os = "linux"), path = "confinement_unavailable.rs")]
mod confinement;
mod deprecated;
mod fetch;
mod helper;
mod launch;
mod limits;
mod log;
mod port;
mod relay;
mod temp_folder;
mod usage;

pub use checksums::Checksums;
pub use child::Child;
pub use deprecated::*;
pub use helper::{own_binary, run_if_helper};
pub use launch::{Launch, Output, confinement_error};
pub use limits::raise_open_file_limit;
pub use log::end_of_log;
pub use port::ReservedPort;
pub use temp_folder::TempFolder;
pub use usage::Usage;
