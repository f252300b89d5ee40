//! The built binary catches every seeded defect, and leaves nothing behind however a run ends.
#![cfg(target_os = "linux")]

use std::{
    fs::{self, File},
    os::unix::{fs::PermissionsExt, process::CommandExt},
    path::{Path, PathBuf},
    process::{Child, Command},
    thread,
};

use nix::{
    sys::signal::{Signal, killpg},
    unistd::Pid,
};
use plumbline_history::{Ending, Event, History, Script};
use plumbline_reference::{DEFECTS, Defect};
use plumbline_reports::RunFolder;
use serde_json::Value;
use tempfile::TempDir;

/// It spends 15 s waiting for a replacement, which is time enough to stop it.
const LONG_SCENARIO: &str = "replacement::slow_replacement";

#[test]
fn each_defect_violates_the_invariant_that_it_names() {
    thread::scope(|scope| {
        for defect in DEFECTS {
            scope.spawn(move || is_caught(defect));
        }
    });
}

/// The self-test shows the same of the scenarios.
#[test]
fn the_plan_that_exposes_a_defect_holds_without_it() {
    for defect in DEFECTS.iter().filter(|defect| defect.plan.is_some()) {
        let mut run = Run::start(&[&trigger(defect)], &[]);
        assert_eq!(run.exit_code(), Some(0), "{}", run.output());
    }
}

#[test]
fn explore_finds_the_defect_that_only_a_crash_at_one_step_exposes() {
    let search = ["explore", "join::one_node", "--defect=forgetful-restart", "--fault=kill-after"];
    let mut run = Run::of(&search, &["--first", "--replays=0", "--jobs=1"], &[]);
    assert_eq!(run.exit_code(), Some(1), "{}", run.output());
    let plan = fs::read_to_string(run.path("out/plans/1-stray-instance-collected.yaml"))
        .unwrap_or_else(|_| panic!("it found something else: {}", run.output()));
    // A kill at the write just before the launch can land in it, too.
    let at_the_launch = ["write: CreateFleet", "write: create nodeclaims"];
    assert!(at_the_launch.iter().any(|write| plan.contains(write)), "{plan}");
}

fn trigger(defect: &Defect) -> String {
    match (defect.scenario, defect.plan) {
        (Some(scenario), None) => scenario.to_owned(),
        (None, Some(plan)) => format!("--plan={}/../{plan}", env!("CARGO_MANIFEST_DIR")),
        _ => panic!("{} needs either a scenario or a plan", defect.name),
    }
}

fn is_caught(defect: &Defect) {
    let mut run = Run::start(&[&trigger(defect), "--defect", defect.name], &[]);
    assert_eq!(run.exit_code(), Some(1), "{}: {}", defect.name, run.output());
    let report: Value =
        serde_json::from_slice(&fs::read(run.path("out/report.json")).unwrap()).unwrap();
    let mut findings = report["scenarios"][0]["findings"].as_array().unwrap().iter();
    let is_named =
        findings.any(|it| it["invariant"] == defect.invariant && it["verdict"] == "violated");
    assert!(is_named, "{} did not violate {}: {}", defect.name, defect.invariant, run.output());
}

#[test]
fn ctrl_c_leaves_no_process_and_a_history_that_says_so() {
    let history = history_after(Signal::SIGINT);
    let last = history.records.last().map(|record| &record.event);
    assert_eq!(last, Some(&Event::Script(Script::End(Ending::Interrupted))));
}

#[test]
fn kill_9_leaves_no_process_and_a_readable_history() {
    assert!(has_a_node(&history_after(Signal::SIGKILL)));
}

fn history_after(signal: Signal) -> History {
    let mut run = Run::start(&[LONG_SCENARIO], &[]);
    until("a Node", || {
        assert!(run.child.try_wait().unwrap().is_none(), "it ended early: {}", run.output());
        run.history().filter(has_a_node)
    });
    let started = descendants(run.pid().as_raw());
    assert!(started.len() >= 5, "the control plane and the autoscaler are not among {started:?}");
    match signal {
        // A terminal signals the whole foreground group.
        Signal::SIGINT => killpg(run.pid(), signal).unwrap(),
        _ => run.child.kill().unwrap(),
    }
    assert_ne!(run.exit_code(), Some(0));
    until("every process to end", || {
        started.iter().all(|pid| parent_of(*pid).is_none()).then_some(())
    });
    run.history().expect("a readable history")
}

fn has_a_node(history: &History) -> bool {
    history.records.iter().any(|record| matches!(record.event, Event::Node(_)))
}

#[test]
fn a_control_plane_that_cannot_start_exits_2_with_the_end_of_its_log() {
    const SCRIPT: &str = r#"#!/bin/sh
[ "$1" = --version ] && echo "Kubernetes v1.34.3" && exit
echo "the disk is on fire" >&2
exit 1
"#;
    let binaries = tempfile::tempdir().unwrap();
    for name in ["etcd", "kube-apiserver", "kube-scheduler", "kube-controller-manager"] {
        let program = binaries.path().join(name);
        fs::write(&program, SCRIPT).unwrap();
        fs::set_permissions(program, fs::Permissions::from_mode(0o755)).unwrap();
    }
    let mut run = Run::start(&[LONG_SCENARIO], &[("PLUMBLINE_BINARIES", binaries.path())]);
    assert_eq!(run.exit_code(), Some(2), "{}", run.output());
    assert!(run.output().contains("the disk is on fire"), "{}", run.output());
}

/// One `plumbline` command, in a folder and a process group of its own.
struct Run {
    child: Child,
    folder: TempDir,
}

impl Run {
    fn start(arguments: &[&str], variables: &[(&str, &Path)]) -> Self {
        Self::of(&["run"], arguments, variables)
    }

    fn of(subcommand: &[&str], arguments: &[&str], variables: &[(&str, &Path)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let output = File::create(folder.path().join("output")).unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_plumbline"));
        command.args(subcommand).args(["--env", "local", "--out", "out"]).args(arguments);
        for choice in ["KARPENTER", "DEFECT", "UPGRADE_FROM", "CONTROLLER_ENV", "KEEP", "DRY_RUN"] {
            command.env_remove(format!("PLUMBLINE_{choice}"));
        }
        command.envs(variables.iter().copied()).current_dir(&folder).process_group(0);
        let child = command.stdout(output.try_clone().unwrap()).stderr(output).spawn().unwrap();
        Self { child, folder }
    }

    fn pid(&self) -> Pid {
        Pid::from_raw(self.child.id().try_into().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn exit_code(&mut self) -> Option<i32> {
        until("the run to end", || self.child.try_wait().unwrap()).code()
    }

    fn output(&self) -> String {
        fs::read_to_string(self.path("output")).unwrap()
    }

    fn history(&self) -> Option<History> {
        let scenarios = RunFolder::open(self.path("out")).ok()?.scenarios().ok()?;
        History::open(&scenarios.first()?.history()).ok()
    }
}

impl Drop for Run {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn descendants(root: i32) -> Vec<i32> {
    let pids = procfs::process::all_processes().unwrap().flatten().map(|process| process.pid);
    let ancestors = |pid| std::iter::successors(parent_of(pid), |parent| parent_of(*parent));
    pids.filter(|pid| ancestors(*pid).any(|ancestor| ancestor == root)).collect()
}

/// `None` once the process has ended, even if nobody has reaped it.
fn parent_of(pid: i32) -> Option<i32> {
    let stat = procfs::process::Process::new(pid).ok()?.stat().ok()?;
    (stat.state != 'Z').then_some(stat.ppid)
}

#[tokio::main(flavor = "current_thread")]
async fn until<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    plumbline_fixtures::poll(what, async || Ok(probe())).await.unwrap()
}
