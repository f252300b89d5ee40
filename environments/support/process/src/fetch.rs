//! Reads a page that a child serves, even from inside its network namespace.

use std::{
    ffi::OsString,
    io::{self, Write},
    net::{Ipv4Addr, TcpStream},
    process::Stdio,
    time::Duration,
};

use anyhow::{Context, Result, ensure};

use crate::{Child, confinement, helper};

pub(crate) const MARKER: &str = "--fetch-from-child";
const SILENCE_LIMIT: Duration = Duration::from_secs(60);

impl Child {
    /// The body of the answer to `GET path` on a loopback port of the child's, if that is a success.
    #[doc(hidden)]
    pub async fn fetch(&self, port: u16, path: &str) -> Result<Option<String>> {
        ensure!(helper::is_available(), "this program's main does not call run_if_helper");
        // Only a process with one thread may enter a user namespace.
        let mut command = tokio::process::Command::new(helper::own_binary()?);
        command.args([MARKER, &self.id().to_string(), &port.to_string(), path]);
        let output = command.env_clear().stdin(Stdio::null()).kill_on_drop(true).output().await?;
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).trim());
        let answer = String::from_utf8_lossy(&output.stdout);
        let (head, body) = answer.split_once("\r\n\r\n").context("the answer is not HTTP")?;
        Ok((head.split(' ').nth(1) == Some("200")).then(|| body.to_owned()))
    }
}

/// The helper's part, which prints the whole answer.
pub(crate) fn print_page(mut arguments: impl Iterator<Item = OsString>) -> Result<()> {
    let mut next = || arguments.next().and_then(|it| it.into_string().ok()).unwrap_or_default();
    let (child, port, path) = (next().parse()?, next().parse::<u16>()?, next());
    confinement::join(child).context("cannot enter the child's network namespace")?;
    let mut stream = TcpStream::connect((Ipv4Addr::LOCALHOST, port))?;
    stream.set_read_timeout(Some(SILENCE_LIMIT))?;
    stream.write_all(format!("GET {path} HTTP/1.0\r\n\r\n").as_bytes())?;
    io::copy(&mut stream, &mut io::stdout())?;
    Ok(io::stdout().flush()?)
}
