//! Stands in for `confinement` on systems without network namespaces.

use std::{net::TcpListener, os::unix::net::UnixStream};

use anyhow::{Result, bail};

pub(crate) fn enter(_ports: &[u16]) -> Result<()> {
    bail!("only Linux has network namespaces")
}

pub(crate) fn receive_listener(_channel: &UnixStream) -> Result<Option<TcpListener>> {
    Ok(None)
}

pub(crate) fn join(_: u32) -> Result<()> {
    Ok(())
}
