use std::fs::{self, File};

use nix::sys::signal::Signal;
use plumbline_history::History;

use crate::command::{PLUMBLINE, User};

/// As a user would copy it from their cluster, with a role and subnets that the fake AWS lacks.
const OWN_CLASS: &str = "local:
  node_class:
    apiVersion: karpenter.k8s.aws/v1
    kind: EC2NodeClass
    spec: {role: mine, subnetSelectorTerms: [{id: subnet-mine}], tags: {team: blue}}
";

#[test]
fn a_run_on_the_users_ec2_node_class_holds_although_its_progress_cannot_be_written() {
    let mut user = User::new();
    user.write("own.yaml", OWN_CLASS);
    let line = "run join::one_node --env own.yaml --out out --controller-env LOG_LEVEL=info";
    user.start(user.command(PLUMBLINE, line).stderr(File::create("/dev/full").unwrap()));
    let output = user.expect_exit(0);
    assert!(output.contains("HELD reference") && output.ends_with("Report: out/report.html\n"));
    assert!(!output.contains("Phase times") && !output.contains("partial"), "{output}");
    assert!(!user.expect("report out", 0).contains("Phase times"));
    assert!(user.expect("report out --verbose", 0).contains("Phase times"));

    let history = "out/scenarios/join.one_node/history.jsonl";
    let controller = History::open(&user.path(history)).unwrap().header.controller.unwrap();
    assert_eq!(controller.settings["LOG_LEVEL"], "info");
}

#[test]
fn under_nohup_a_run_outlives_a_hang_up_and_says_what_it_waits_for_until_it_is_interrupted() {
    let mut user = User::new();
    user.write("stuck.yaml", &format!("{OWN_CLASS}  instance_types: [none.such]\n"));
    let mut command = user.command("nohup", "");
    let line = "run join::one_node --repeat 3 --jobs 1 --env stuck.yaml --out out";
    user.start(command.arg(PLUMBLINE).args(line.split(' ')));
    user.until("the plan", |user| user.read("output").contains("3 to run"));
    user.signal(Signal::SIGHUP);
    user.until("a wait", |user| user.read("output").contains("join::one_node  waiting for "));
    user.signal(Signal::SIGINT);
    let output = user.expect_exit(3);
    assert!(output.contains("INCONCLUSIVE 3 scenarios\n  the run was interrupted"), "{output}");
    assert_eq!(user.verdicts(), ["inconclusive"; 3]);
}

/// `script` gives the run a terminal, which goes when `script` is killed.
#[test]
fn a_closed_terminal_ends_the_run_with_a_report() {
    let mut user = User::new();
    for name in ["etcd", "kube-apiserver", "kube-scheduler", "kube-controller-manager"] {
        let never_ready = "[ $1 = --version ] && echo Kubernetes v1.34.3 || exec /bin/sleep 600";
        user.write(&format!("programs/{name}"), &format!("#!/bin/sh\n{never_ready}\n"));
    }
    // The tests themselves may be running under `nohup`.
    let mut command =
        user.command("env", "--default-signal=HUP script --quiet /dev/null --command");
    command.arg(r#"exec "$RUN" run join::one_node --out out"#).env("RUN", PLUMBLINE);
    command.envs([("TERM", "xterm"), ("SHELL", "/bin/sh"), ("PLUMBLINE_BINARIES", "programs")]);
    // `script` passes on the end of its input, so that stays open.
    let (input, _keyboard) = std::io::pipe().unwrap();
    user.start(command.stdin(input));
    user.until("the display", |user| {
        String::from_utf8_lossy(&fs::read(user.path("output")).unwrap())
            .contains("starting the cluster")
    });
    user.signal(Signal::SIGKILL);
    let has_report = async || Ok(user.path("out/metrics.txt").exists());
    let reported = plumbline_fixtures::poll_until("the report", has_report);
    tokio::runtime::Runtime::new().unwrap().block_on(reported).unwrap();
    assert_eq!(user.verdicts(), ["inconclusive"]);
}

#[test]
fn a_dry_run_counts_what_would_run_and_fails_if_that_is_nothing() {
    let mut user = User::new();
    let output = user.expect("run upgrade:: --dry-run", 2);
    assert!(output.contains("would be skipped: upgrade::") && !output.contains("have passed"));
    let output = user.expect("run join::one_node upgrade::live_fleet --dry-run", 0);
    assert!(output.ends_with("1 would run, 1 would be skipped\n"), "{output}");
}
