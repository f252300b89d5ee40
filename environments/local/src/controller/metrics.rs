//! Reads the controller's metrics, from whichever port it has chosen.

use anyhow::Result;
use plumbline_process::Child;

pub(super) async fn read(child: &Child) -> Result<Option<String>> {
    for port in listening_ports(child.id())? {
        if let Some(page) = child.fetch(port, "/metrics").await? {
            return Ok(Some(page));
        }
    }
    Ok(None)
}

#[cfg(target_os = "linux")]
fn listening_ports(process: u32) -> Result<Vec<u16>> {
    use procfs::{
        net::TcpState,
        process::{FDTarget, Process},
    };

    let process = Process::new(process.try_into()?)?;
    let own: Vec<_> = process.fd()?.flatten().map(|descriptor| descriptor.target).collect();
    let sockets = process.tcp()?.into_iter().chain(process.tcp6().unwrap_or_default());
    let is_own = |inode| own.iter().any(|it| matches!(it, FDTarget::Socket(own) if *own == inode));
    let listening = sockets.filter(|it| it.state == TcpState::Listen && is_own(it.inode));
    Ok(listening.map(|it| it.local_address.port()).collect())
}

#[cfg(not(target_os = "linux"))]
fn listening_ports(_: u32) -> Result<Vec<u16>> {
    Ok(Vec::new())
}
