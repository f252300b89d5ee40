//! What the environments with one cluster for all scenarios have in common: they hold a Lease, mark
//! and remove what each scenario makes, deploy the autoscaler with Helm and follow its pods.

#[doc(hidden)]
pub mod cloud;
mod cluster;
mod connect;
mod controller;
mod deprecated;
mod helm;
mod lease;
mod leftovers;
mod lifetime;
mod lock;

pub use cluster::SharedCluster;
pub use connect::{connect, kubernetes_version, with_timeout};
pub use controller::ControllerPods;
#[doc(hidden)]
pub use controller::Deployed;
pub use deprecated::*;
pub use helm::{ChartSettings, Helm, Installation};
pub use lease::ClusterLease;
pub use lifetime::{Lifetime, Persistent, state_folder};
#[doc(hidden)]
pub use {
    connect::{kubeconfig_and_context, status_code},
    controller::{
        ControllerContainer, ControllerDeployment, LogFilter, PodFollower, container_of, status_of,
    },
};
