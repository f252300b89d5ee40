//! An EKS cluster: a local control plane that takes EKS's tokens, and nodes for it.

mod authenticator;
mod logs;
mod pod;
mod system_nodes;

use std::sync::Arc;

use anyhow::Result;
use futures::{StreamExt, future::ready};
use plumbline_control_plane::{Binaries, ControlPlane, Setup};
use plumbline_fake_aws::FakeAws;
use plumbline_fake_kubelet::Kubelets;

use self::authenticator::Authenticator;
pub(crate) use self::system_nodes::SystemNodes;

pub(crate) struct Cluster {
    pub name: String,
    pub url: String,
    pub ca_pem: String,
    pub system_nodes: Option<SystemNodes>,
    running: Option<Running>,
}

struct Running {
    plane: Arc<ControlPlane>,
    _kubelets: Kubelets,
    _authenticator: Authenticator,
}

impl Cluster {
    pub async fn start(name: &str, aws: &FakeAws) -> Result<Self> {
        let authenticator = Authenticator::start(name).await?;
        let api_server_flags =
            vec![authenticator.flag.clone(), "--kubelet-preferred-address-types=InternalIP".into()];
        let setup = Setup { rbac: true, api_server_flags, ..Setup::default() };
        let plane = ControlPlane::start_with(&Binaries::ensure(&|_| ()).await?, &setup).await?;
        let joining = aws.machines().filter(|machine| ready(!machine.user_data.is_empty()));
        let kubelets = Kubelets::start_for(plane.client(), aws.clone(), joining.boxed());
        Ok(Self {
            name: name.to_owned(),
            url: plane.url(),
            ca_pem: plane.ca_pem().to_owned(),
            system_nodes: None,
            running: Some(Running {
                plane: Arc::new(plane),
                _kubelets: kubelets,
                _authenticator: authenticator,
            }),
        })
    }

    pub fn plane(&self) -> Option<Arc<ControlPlane>> {
        self.running.as_ref().map(|running| running.plane.clone())
    }

    pub fn kill(&mut self) {
        (self.system_nodes, self.running) = (None, None);
    }
}
