//! What the environments with one cluster for all scenarios have in common: they take turns, mark
//! and remove what each scenario makes, deploy the autoscaler with Helm and follow its pods.

mod cluster;
mod connect;
mod controller;
mod helm;
mod leftovers;
mod lifetime;
mod lock;
mod turn;

pub use cluster::SharedCluster;
pub use connect::{connect, in_time, kubernetes_version};
pub use controller::ControllerPods;
pub use helm::{ChartSettings, Helm, Installation};
pub use lifetime::{Lasting, Lifetime, state_folder};
pub use turn::Turn;
