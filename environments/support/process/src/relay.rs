//! Joins connections made inside a child's namespace to the same ports outside it.

use std::{io, net::SocketAddr, os::unix::net::UnixStream};

use anyhow::Result;
use tokio::{
    net::{TcpListener, TcpStream},
    task::{JoinSet, spawn_blocking},
};

use crate::confinement;

/// Relays until the tasks are dropped. A helper that failed sends nothing, and its output says why.
pub(crate) async fn start(channel: UnixStream) -> Result<JoinSet<()>> {
    let receive = move || {
        std::iter::from_fn(|| confinement::receive_listener(&channel).transpose()).collect()
    };
    let listeners: Result<Vec<_>> = spawn_blocking(receive).await?;
    let mut relays = JoinSet::new();
    for listener in listeners? {
        listener.set_nonblocking(true)?;
        let address = listener.local_addr()?;
        relays.spawn(serve(TcpListener::from_std(listener)?, address));
    }
    Ok(relays)
}

async fn serve(listener: TcpListener, address: SocketAddr) {
    loop {
        match listener.accept().await {
            Ok((inside, _)) => drop(tokio::spawn(join(inside, address))),
            // Out of descriptors, most likely, which a busy loop would not cure.
            Err(_) => tokio::time::sleep(std::time::Duration::from_millis(100)).await,
        }
    }
}

async fn join(mut inside: TcpStream, address: SocketAddr) -> io::Result<()> {
    let mut outside = TcpStream::connect(address).await?;
    inside.set_nodelay(true)?;
    outside.set_nodelay(true)?;
    tokio::io::copy_bidirectional(&mut inside, &mut outside).await.map(drop)
}
