//! What a child does between its start and becoming its program.

use std::{
    convert::Infallible,
    env,
    ffi::{OsStr, OsString},
    io,
    os::unix::process::{CommandExt, parent_id},
    path::{Path, PathBuf},
    process::{self, Command, Stdio},
    sync::atomic::{AtomicBool, Ordering},
};

use anyhow::{Context, Result, ensure};

use crate::{confinement, fetch};

const MARKER: &str = "--become-child";
const UNCONFINED: &str = "unconfined";
/// What a shell answers when it cannot run a command.
const CANNOT_RUN: i32 = 127;

static AVAILABLE: AtomicBool = AtomicBool::new(false);

/// Never returns if this process was started as a child's helper. Call it before any thread starts.
///
/// A binary that does not call it, such as a plain test, can still start children. They get no
/// parent-death signal and cannot be confined.
pub fn run_if_helper() {
    let mut arguments = env::args_os().skip(1);
    let first = arguments.next().unwrap_or_default();
    if first == fetch::MARKER {
        let printed = fetch::print_page(arguments).inspect_err(|error| eprintln!("{error:#}"));
        process::exit(printed.is_err().into());
    }
    if first != MARKER {
        AVAILABLE.store(true, Ordering::Relaxed);
        return;
    }
    let Err(error) = become_program(arguments);
    eprintln!("{error:#}");
    process::exit(CANNOT_RUN);
}

/// The running binary. On Linux the path holds even after a build has replaced the file.
pub fn own_binary() -> io::Result<PathBuf> {
    if cfg!(target_os = "linux") { Ok("/proc/self/exe".into()) } else { env::current_exe() }
}

pub(crate) fn is_available() -> bool {
    AVAILABLE.load(Ordering::Relaxed)
}

/// The command that becomes `program`, confined if there are `ports`.
pub(crate) fn command(program: &Path, ports: Option<&[u16]>) -> io::Result<Command> {
    let network = match ports {
        Some(ports) => ports.iter().map(|port| format!("{port},")).collect(),
        None => UNCONFINED.to_owned(),
    };
    let mut command = Command::new(own_binary()?);
    command.args([MARKER, &process::id().to_string(), &network]).arg(program);
    Ok(command)
}

fn become_program(mut arguments: impl Iterator<Item = OsString>) -> Result<Infallible> {
    let mut next = || arguments.next().context("the helper lacks an argument");
    let (parent, network, program) = (next()?, next()?, next()?);
    if network != UNCONFINED {
        confinement::enter(&ports(&network)?)?;
    }
    // Only now, because entering a user namespace clears the signal.
    #[cfg(target_os = "linux")]
    nix::sys::prctl::set_pdeathsig(nix::sys::signal::SIGKILL)?;
    ensure!(parent == *parent_id().to_string(), "the parent has already ended");
    let error = Command::new(&program).args(arguments).stdin(Stdio::null()).exec();
    Err(error).with_context(|| format!("cannot run {}", program.display()))
}

fn ports(list: &OsStr) -> Result<Vec<u16>> {
    Ok(list.to_string_lossy().split_terminator(',').map(str::parse).collect::<Result<_, _>>()?)
}
