//! This binary also plays the programs that its tests start.

use std::{
    env, fs,
    io::{BufRead, BufReader, Read, Write},
    net::{Ipv4Addr, TcpListener, TcpStream},
    os::unix::fs::PermissionsExt,
    process::{Command, Stdio},
    thread,
    time::Duration,
};

use anyhow::{Context, Result};
use libtest_mimic::{Arguments, Trial};
use plumbline_fixtures::poll_until;
use plumbline_process::*;
use tokio::{runtime::Runtime, sync::mpsc};

/// Prints its own id and its child's, and waits.
const FAMILY: &str = "sleep 600 & echo $$; echo $!; wait";

macro_rules! trial {
    ($test:ident) => {
        Trial::test(stringify!($test), || Ok(Runtime::new()?.block_on($test())?))
    };
}

fn main() -> Result<()> {
    run_if_helper();
    match env::var("ROLE").as_deref() {
        Ok("parent") => return Runtime::new()?.block_on(play_parent()),
        Ok("caller") => return play_caller(),
        _ => {}
    }
    let elsewhere = !cfg!(target_os = "linux");
    let trials = vec![
        trial!(a_child_gets_only_its_own_variables_and_all_its_output_arrives),
        trial!(a_missing_program_says_so_in_its_log),
        trial!(dropping_a_child_kills_its_children_too),
        trial!(a_child_outlives_the_thread_that_started_it),
        trial!(nothing_is_left_of_a_killed_parent_after_the_next_run),
        trial!(usage_is_still_known_after_a_kill).with_ignored_flag(elsewhere),
        trial!(a_reserved_port_is_free_for_a_server).with_ignored_flag(elsewhere),
        trial!(a_confined_child_reaches_only_its_ports_and_cannot_be_reached)
            .with_ignored_flag(confinement_error().is_some()),
    ];
    libtest_mimic::run(&Arguments::from_args(), trials).exit()
}

async fn play_parent() -> Result<()> {
    let temp = TempFolder::new()?;
    println!("{}", temp.path().display());
    let child = shell(FAMILY, Output::Lines(Box::new(|line| println!("{line}")))).start().await?;
    child.ended().await;
    Ok(())
}

/// Prints what each port in its arguments answers, and then listens on the last of them.
fn play_caller() -> Result<()> {
    let ports: Vec<u16> = env::args().skip(1).map(|port| port.parse()).collect::<Result<_, _>>()?;
    for &port in &ports {
        let mut answer = String::new();
        match TcpStream::connect((Ipv4Addr::LOCALHOST, port)) {
            Ok(mut stream) => drop(stream.read_to_string(&mut answer)?),
            Err(_) => answer += "refused",
        }
        println!("{answer}");
    }
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, ports[ports.len() - 1]))?;
    println!("listening");
    Ok(listener.accept().map(drop)?)
}

fn shell(script: &str, output: Output) -> Launch {
    Launch::new("/bin/sh", output).arguments(["-c", script])
}

fn lines() -> (Output, mpsc::UnboundedReceiver<String>) {
    let (sender, receiver) = mpsc::unbounded_channel();
    (Output::Lines(Box::new(move |line| drop(sender.send(line.to_owned())))), receiver)
}

/// An orphan stays a zombie where process 1 reaps nothing, as in many containers.
fn is_running(id: &str) -> bool {
    let id = id.parse().unwrap();
    #[cfg(target_os = "linux")]
    return procfs::process::Process::new(id)
        .and_then(|it| it.stat())
        .is_ok_and(|it| it.state != 'Z');
    #[cfg(not(target_os = "linux"))]
    rustix::process::test_kill_process(rustix::process::Pid::from_raw(id).unwrap()).is_ok()
}

async fn all_end(ids: &[String]) -> Result<()> {
    poll_until("the processes to end", async || Ok(!ids.iter().any(|id| is_running(id)))).await
}

async fn a_child_gets_only_its_own_variables_and_all_its_output_arrives() -> Result<()> {
    let (output, mut lines) = lines();
    let script = r#"echo "$GIVEN$HOME$CARGO"; printf 'bad \377\n' >&2; printf unfinished; exit 3"#;
    let child = shell(script, output).variables([("GIVEN", "yes")]).start().await?;
    assert_eq!(child.ended().await, "exit status: 3");
    let lines: Vec<_> = std::iter::from_fn(|| lines.try_recv().ok()).collect();
    assert_eq!(lines, ["yes", "bad \u{fffd}", "unfinished"]);
    Ok(())
}

async fn a_missing_program_says_so_in_its_log() -> Result<()> {
    let temp = TempFolder::new()?;
    let log = temp.path().join("log");
    let child = Launch::new(temp.path().join("absent"), Output::File(log.clone())).start().await?;
    assert_eq!(child.ended().await, "exit status: 127");
    assert!(end_of_log(&log).contains("absent: No such file"), "{}", end_of_log(&log));
    Ok(())
}

async fn dropping_a_child_kills_its_children_too() -> Result<()> {
    let (output, mut lines) = lines();
    let child = shell(FAMILY, output).start().await?;
    let ids = [lines.recv().await.unwrap(), lines.recv().await.unwrap()];
    assert!(ids.iter().all(|id| is_running(id)));
    drop(child);
    all_end(&ids).await
}

async fn a_child_outlives_the_thread_that_started_it() -> Result<()> {
    let temp = TempFolder::new()?;
    let (output, mut lines) = lines();
    let script = "echo waiting; until [ -e go ]; do sleep 0.05; done";
    let launch = shell(script, output).in_folder(temp.path());
    let start = async move {
        let child = launch.start().await;
        lines.recv().await;
        child
    };
    let child = thread::spawn(|| Runtime::new()?.block_on(start)).join().unwrap()?;
    temp.write("go", "")?;
    assert_eq!(child.ended().await, "exit status: 0");
    Ok(())
}

async fn nothing_is_left_of_a_killed_parent_after_the_next_run() -> Result<()> {
    let temporary = tempfile::tempdir()?;
    let mut parent = Command::new(env::current_exe()?)
        .env("ROLE", "parent")
        .env("TMPDIR", temporary.path())
        .stdout(Stdio::piped())
        .spawn()?;
    let told = BufReader::new(parent.stdout.take().context("no output")?).lines().take(3);
    let told: Vec<_> = told.collect::<Result<_, _>>()?;
    TempFolder::inside(temporary.path())?;
    assert_eq!(fs::metadata(&told[0])?.permissions().mode() & 0o777, 0o700);

    parent.kill()?;
    parent.wait()?;
    all_end(&told[1..]).await?;
    TempFolder::inside(temporary.path())?;
    assert_eq!(fs::read_dir(temporary.path())?.count(), 0);
    Ok(())
}

async fn usage_is_still_known_after_a_kill() -> Result<()> {
    let child = shell("while :; do :; done", lines().0).start().await?;
    let has_worked = async || Ok(child.usage().context("no usage")?.cpu.as_millis() >= 50);
    poll_until("it to use the CPU", has_worked).await?;
    child.kill().await;
    let usage = child.usage().context("no usage")?;
    assert!(usage.cpu >= Duration::from_millis(50) && usage.peak_memory_bytes > 0, "{usage:?}");
    Ok(())
}

async fn a_reserved_port_is_free_for_a_server() -> Result<()> {
    let port = ReservedPort::new()?;
    let address = (Ipv4Addr::LOCALHOST, port.number());
    assert!(TcpStream::connect(address).is_err());
    let _listener = TcpListener::bind(address)?;
    assert!(TcpStream::connect(address).is_ok());
    Ok(())
}

async fn a_confined_child_reaches_only_its_ports_and_cannot_be_reached() -> Result<()> {
    let greeter = || -> Result<u16> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let port = listener.local_addr()?.port();
        thread::spawn(move || listener.accept()?.0.write_all(b"hello"));
        Ok(port)
    };
    let (allowed, other, its_own) = (greeter()?, greeter()?, ReservedPort::new()?);
    let (output, mut lines) = lines();
    let _child = Launch::new(own_binary()?, output)
        .arguments([allowed, other, its_own.number()].map(|port| port.to_string()))
        .variables([("ROLE", "caller")])
        .confined_to([allowed])
        .start()
        .await?;
    for expected in ["hello", "refused", "refused", "listening"] {
        assert_eq!(lines.recv().await.as_deref(), Some(expected));
    }
    assert!(TcpStream::connect((Ipv4Addr::LOCALHOST, its_own.number())).is_err());
    Ok(())
}
