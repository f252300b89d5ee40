//! The event model of a Plumbline run and its versioned file format.
//!
//! A history is a [`Header`] and a list of [`Record`]s in time order. It says what happened and
//! never whether that was right.

mod bootstrap;
mod cloud;
mod cluster;
mod deprecated;
mod duration;
mod event;
mod fault;
mod file;
mod header;
pub mod keys;
mod lifecycle;
mod log;
mod log_details;
mod objects;
#[doc(hidden)]
pub mod parts;
mod plural;
#[doc(hidden)]
pub mod read_limits;
mod recorder;
mod request;
mod scheduling;
mod script;
mod selector;
mod shared;
mod version;

pub use bootstrap::*;
pub use cloud::*;
pub use cluster::*;
pub use deprecated::*;
pub use duration::*;
pub use event::*;
pub use fault::*;
pub use file::*;
pub use header::*;
pub use lifecycle::*;
pub use log::*;
pub use log_details::*;
pub use objects::*;
pub use plural::count;
pub use recorder::*;
pub use request::*;
pub use scheduling::*;
pub use script::*;
pub use selector::*;
pub use shared::*;
pub use version::*;
