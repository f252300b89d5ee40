//! A network namespace that holds only loopback, and listeners that lead out of it.

use std::{
    fs,
    io::{self, IoSlice, IoSliceMut},
    mem::MaybeUninit,
    net::{Ipv4Addr, TcpListener},
    os::{fd::AsFd, unix::net::UnixStream},
};

use anyhow::{Context, Result};
use nix::{
    sched::{CloneFlags, setns, unshare},
    unistd::{getegid, geteuid},
};
use rustix::net::{
    self, AddressFamily, RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags, SocketType,
};

/// Moves this process into a new namespace, and sends a listener for each port to standard input.
pub(crate) fn enter(ports: &[u16]) -> Result<()> {
    // Root needs no user namespace, and inside one would lose its access to other users' files.
    if unshare(CloneFlags::CLONE_NEWNET).is_err() {
        enter_as_user().context("the system allows this user no network namespace")?;
    }
    raise_loopback().context("the system allows this user no loopback in a network namespace")?;
    for &port in ports {
        send_listener(&TcpListener::bind((Ipv4Addr::LOCALHOST, port))?)?;
    }
    Ok(())
}

/// Moves this process into the namespaces of a child, where it has its own.
pub(crate) fn join(child: u32) -> Result<()> {
    for (kind, flag) in [("user", CloneFlags::CLONE_NEWUSER), ("net", CloneFlags::CLONE_NEWNET)] {
        let theirs = format!("/proc/{child}/ns/{kind}");
        if fs::read_link(&theirs)? != fs::read_link(format!("/proc/self/ns/{kind}"))? {
            setns(fs::File::open(theirs)?, flag)?;
        }
    }
    Ok(())
}

fn enter_as_user() -> io::Result<()> {
    let (user, group) = (geteuid(), getegid());
    unshare(CloneFlags::CLONE_NEWUSER | CloneFlags::CLONE_NEWNET)?;
    fs::write("/proc/self/setgroups", "deny")?;
    fs::write("/proc/self/uid_map", format!("{user} {user} 1"))?;
    fs::write("/proc/self/gid_map", format!("{group} {group} 1"))
}

/// `ip link set lo up`, over netlink because the ioctl needs unsafe code. See rtnetlink(7).
fn raise_loopback() -> io::Result<()> {
    const LENGTH: u32 = 32;
    const RTM_NEWLINK: u16 = 16;
    const REQUEST_AND_ACKNOWLEDGE: u16 = 1 | 4;
    const LOOPBACK_INDEX: u32 = 1;
    const IFF_UP: u32 = 1;
    let (sequence_and_sender, family_and_type) = ([0; 8], [0; 4]);
    let (flags, flags_to_change) = (IFF_UP.to_ne_bytes(), IFF_UP.to_ne_bytes());
    let request = [
        &LENGTH.to_ne_bytes()[..],
        &RTM_NEWLINK.to_ne_bytes(),
        &REQUEST_AND_ACKNOWLEDGE.to_ne_bytes(),
        &sequence_and_sender,
        &family_and_type,
        &LOOPBACK_INDEX.to_ne_bytes(),
        &flags,
        &flags_to_change,
    ];
    let socket = net::socket(AddressFamily::NETLINK, SocketType::RAW, None)?;
    net::send(&socket, &request.concat(), SendFlags::empty())?;

    let mut header_and_code = [0; 20];
    net::recv(&socket, &mut header_and_code, RecvFlags::empty())?;
    let [.., a, b, c, d] = header_and_code;
    match i32::from_ne_bytes([a, b, c, d]) {
        0 => Ok(()),
        code => Err(io::Error::from_raw_os_error(-code)),
    }
}

fn send_listener(listener: &TcpListener) -> io::Result<()> {
    let descriptors = [listener.as_fd()];
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut control = SendAncillaryBuffer::new(&mut space);
    control.push(SendAncillaryMessage::ScmRights(&descriptors));
    net::sendmsg(io::stdin(), &[IoSlice::new(&[0])], &mut control, SendFlags::empty())?;
    Ok(())
}

/// Gives `None` once the helper has closed the channel.
pub(crate) fn receive_listener(channel: &UnixStream) -> Result<Option<TcpListener>> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut control = RecvAncillaryBuffer::new(&mut space);
    rustix::io::retry_on_intr(|| {
        let flags = RecvFlags::CMSG_CLOEXEC;
        net::recvmsg(channel, &mut [IoSliceMut::new(&mut [0])], &mut control, flags)
    })?;
    let descriptor = control.drain().find_map(|message| match message {
        RecvAncillaryMessage::ScmRights(mut descriptors) => descriptors.next(),
        _ => None,
    });
    Ok(descriptor.map(TcpListener::from))
}
