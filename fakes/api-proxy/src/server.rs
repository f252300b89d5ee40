//! HTTP/1.1 over TLS. client-go sends no token without TLS, and with one request to a connection a
//! fault can break the connection and harm no other request.

use std::{sync::Arc, time::Duration};

use anyhow::Result;
use hyper::{server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use plumbline_tls::TlsAcceptor;
use tokio::{
    net::{TcpListener, TcpStream},
    task::JoinSet,
};

use crate::{Shared, exchange};

pub(crate) async fn serve(listener: TcpListener, tls: TlsAcceptor, shared: Arc<Shared>) {
    let mut connections = JoinSet::new();
    loop {
        match listener.accept().await {
            Ok((stream, _)) => {
                drop(connections.spawn(serve_connection(stream, tls.clone(), shared.clone())))
            }
            Err(_) => tokio::time::sleep(Duration::from_millis(100)).await,
        }
        while connections.try_join_next().is_some() {}
    }
}

async fn serve_connection(stream: TcpStream, tls: TlsAcceptor, shared: Arc<Shared>) -> Result<()> {
    stream.set_nodelay(true)?;
    let stream = TokioIo::new(tls.accept(stream).await?);
    let service = service_fn(|request| exchange::answer(shared.clone(), request));
    Ok(http1::Builder::new().serve_connection(stream, service).await?)
}
