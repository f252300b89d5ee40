//! Ctrl-C, and `kill -9` in each phase followed by `down`.

use plumbline_history::{Fault, FaultEffect, Injection, keys};
use rustix::process::Signal;

use crate::account::{Process, TestAccount, assert_says};

const RUN: &str = "run join::one_node --out out";

async fn kill_and_tear_down(it: &TestAccount, mut process: Process) {
    process.kill().await;
    assert!(it.created().contains(&it.run_id().unwrap()), "the kill left no stack to remove");
    it.aws.set_faults(|faults| faults.stalled = None);
    it.expect(0, "down").await;
    it.assert_only_bystanders_remain();
}

async fn stalled_at(it: &TestAccount, resource: &'static str) -> Process {
    it.aws.set_faults(|faults| faults.stalled = Some(resource));
    let mut run = it.spawn(RUN);
    run.until(|output| output.contains(&format!("CREATE_IN_PROGRESS {resource} ("))).await;
    run
}

async fn with_a_node(it: &TestAccount) -> Process {
    let mut run = it.spawn(RUN);
    let has_launched =
        || it.aws.fake().instances().iter().any(|it| it.tags.contains_key(keys::SCOPE));
    run.until(|_| has_launched()).await;
    run
}

pub async fn ctrl_c_tears_down(it: TestAccount) {
    let run = stalled_at(&it, "Cluster").await;
    run.signal(Signal::INT);
    assert_says(&run.ends_with(3).await, &["remains"]);
    it.assert_only_bystanders_remain();
}

pub async fn killed_before_it_hears_of_its_stack(it: TestAccount) {
    let effect = FaultEffect::HoldReply;
    let fault = Fault::CloudCall { action: "CreateStack".into(), dry_run: false, effect };
    it.aws.inject(Injection { fault, skip: 0, times: None });
    let mut run = it.spawn(RUN);
    run.until(|_| !it.created().is_empty()).await;
    kill_and_tear_down(&it, run).await;
}

pub async fn killed_while_the_stack_is_built(it: TestAccount) {
    kill_and_tear_down(&it, stalled_at(&it, "VolumeDriver").await).await;
}

pub async fn killed_while_helm_installs(it: TestAccount) {
    let mut run = it.spawn(RUN);
    run.until(|_| it.aws.controller_starts() > 0).await;
    kill_and_tear_down(&it, run).await;
}

pub async fn killed_during_a_scenario(it: TestAccount) {
    kill_and_tear_down(&it, with_a_node(&it).await).await;
}

pub async fn killed_during_the_teardown(it: TestAccount) {
    it.expect(0, "up").await;
    it.aws.set_faults(|faults| faults.stalled = Some("SystemNodes"));
    let mut down = it.spawn("down");
    down.until(|output| output.contains("DELETE_IN_PROGRESS SystemNodes")).await;
    kill_and_tear_down(&it, down).await;
}

pub async fn the_next_run_removes_what_a_killed_one_left(it: TestAccount) {
    stalled_at(&it, "Cluster").await.kill().await;
    let abandoned = it.run_id().unwrap();
    it.aws.set_faults(|faults| (faults.stalled, faults.failing) = (None, Some("Vpc")));
    assert_says(&it.expect(2, RUN).await, &[&format!("nothing of {abandoned} remains")]);
    it.assert_only_bystanders_remain();
}
