//! How a pod in kind reaches the fake AWS on this machine.

use std::net::{IpAddr, Ipv4Addr, UdpSocket};

use anyhow::{Context, Result};
use k8s_openapi::api::core::v1::Node;
use kube::{Api, Client, api::ListParams};
use plumbline_shared_cluster::with_timeout;
use serde::Deserialize;

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Route {
    /// The address of this machine on which the fake AWS listens.
    pub listen: Ipv4Addr,
    /// The name or address by which a pod reaches it.
    pub host: String,
}

impl Route {
    pub(crate) async fn find(client: &Client) -> Result<Self> {
        let real = ListParams::default().labels("node-role.kubernetes.io/control-plane");
        let nodes = with_timeout(Api::<Node>::all(client.clone()).list(&real)).await?;
        let addresses = nodes.into_iter().filter_map(|node| node.status?.addresses).flatten();
        let node = addresses.filter_map(|it| it.address.parse().ok()).next();
        let node = node.context("kind's node has no IPv4 address; set `kind.route`")?;
        Ok(Self::between(own_address_towards(node), node))
    }

    /// The fake AWS asks for no credentials, so it listens only on the engine's bridge. An engine
    /// in a virtual machine has none here, and passes its name for the host on to loopback.
    fn between(own: Option<Ipv4Addr>, node: Ipv4Addr) -> Self {
        match own.filter(|own| own.octets()[..2] == node.octets()[..2]) {
            Some(bridge) => Self { listen: bridge, host: bridge.to_string() },
            None => Self { listen: Ipv4Addr::LOCALHOST, host: "host.docker.internal".into() },
        }
    }
}

/// Connecting a UDP socket consults the routing table, and sends nothing.
fn own_address_towards(node: Ipv4Addr) -> Option<Ipv4Addr> {
    let socket = UdpSocket::bind((Ipv4Addr::UNSPECIFIED, 0)).ok()?;
    socket.connect((node, 9)).ok()?;
    match socket.local_addr().ok()?.ip() {
        IpAddr::V4(address) => Some(address),
        IpAddr::V6(_) => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fake_listens_on_the_bridge_or_on_loopback_and_never_on_the_lan() {
        let route = |own: [u8; 4]| Route::between(Some(own.into()), [172, 18, 0, 2].into());
        assert_eq!(
            route([172, 18, 0, 1]),
            Route { listen: [172, 18, 0, 1].into(), host: "172.18.0.1".into() }
        );
        assert_eq!(
            route([192, 168, 1, 7]),
            Route { listen: Ipv4Addr::LOCALHOST, host: "host.docker.internal".into() }
        );
    }
}
