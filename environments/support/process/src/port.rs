use std::{io, net::Ipv4Addr};

use tokio::net::TcpSocket;

/// A free loopback port, kept for a child that cannot be told to choose its own.
///
/// The socket is bound but does not listen. Linux then gives the port to nobody who asks for a free
/// one, yet lets a server that names it with `SO_REUSEADDR` listen on it, as every Go server does.
pub struct ReservedPort {
    number: u16,
    _socket: TcpSocket,
}

impl ReservedPort {
    pub fn new() -> io::Result<Self> {
        let socket = TcpSocket::new_v4()?;
        socket.bind((Ipv4Addr::LOCALHOST, 0).into())?;
        socket.set_reuseaddr(true)?;
        Ok(Self { number: socket.local_addr()?.port(), _socket: socket })
    }

    pub fn number(&self) -> u16 {
        self.number
    }
}
