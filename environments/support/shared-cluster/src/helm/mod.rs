//! Deploys the autoscaler with the user's `helm`.

mod chart;
mod crds;
mod image;
mod program;
mod values;

pub use chart::ChartSettings;
pub use program::Helm;
pub use values::Installation;
