//! etcd and the Kubernetes control plane as local processes.

mod binaries;
mod components;
mod crds;
mod credentials;
mod kubeconfig;
mod plane;

#[doc(hidden)]
pub use binaries::KubernetesVersion;
pub use binaries::{Binaries, cache_folder};
pub use crds::{Crds, install_crds};
pub use kubeconfig::kubeconfig;
pub use plane::{ControlPlane, Setup};
