//! The objects that this autoscaler reasons about. Nothing here does I/O.

pub mod conditions;
mod instance_type;
pub mod nodes;
mod objects;
mod requirement;
mod resources;
mod view;

pub use conditions::Conditions;
pub use instance_type::{InstanceType, kubernetes_architecture};
pub use objects::*;
pub use requirement::{Labels, Requirement, all_met};
pub use resources::Resources;
pub use view::View;
