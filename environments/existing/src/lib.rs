//! The environment of a cluster where Karpenter already runs.

mod environment;
mod permissions;
mod settings;
mod templates;

pub use environment::{DEADLINES, Existing, Options};
pub use settings::Settings;
