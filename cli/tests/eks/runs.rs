use std::{fs, path::Path};

use plumbline_history::{
    Event, Fault, FaultEffect, FaultEvent, History, Injection, InstanceState, Notice, QueueEvent,
};
use plumbline_reports::RunFolder;
use serde_json::json;

use crate::{
    account::{EXPIRES_TAG, Process, RUN_TAG, TestAccount, assert_says},
    policy::assert_the_runner_may_make_every_call,
};

fn events(it: &TestAccount, scenario: &str) -> Vec<Event> {
    let folders = RunFolder::open(it.path("out")).unwrap().scenarios().unwrap();
    let mut histories = folders.iter().filter_map(|folder| History::open(&folder.history()).ok());
    let history = histories.find(|it| it.header.scenario.as_ref().unwrap().name == scenario);
    history.unwrap().records.into_iter().map(|record| record.event).collect()
}

fn assert_holds_no_credential(path: &Path) {
    if let Ok(entries) = fs::read_dir(path) {
        return entries.for_each(|entry| assert_holds_no_credential(&entry.unwrap().path()));
    }
    let text = fs::read_to_string(path).unwrap();
    assert!(!text.contains("k8s-aws-v1.") && !text.contains("not-a-secret"), "{}", path.display());
}

pub async fn a_throttled_run_holds_and_leaves_nothing(it: TestAccount) {
    it.configure(json!({"tags": {"team": "compute"}}));
    it.aws.set_faults(|faults| faults.throttled = true);
    let scenarios = "join::never_joins interruption::spot_warning interruption::scheduled_change";
    let output = it.expect(0, &format!("run {scenarios} --out out")).await;
    assert_says(&output, &["3 to run", "CREATE_COMPLETE Cluster (AWS::EKS::Cluster)", "remains"]);
    it.assert_only_bystanders_remain();
    assert_the_runner_may_make_every_call(&it);
    assert_holds_no_credential(&it.path("out"));

    let boot = events(&it, "join::never_joins");
    let hits = boot.iter().filter(|it| matches!(it, Event::Fault(FaultEvent::Struck { .. })));
    assert_eq!(hits.count(), 1);

    let spot = events(&it, "interruption::spot_warning");
    assert!(spot.iter().any(|it| matches!(it, Event::Log(_))));
    assert!(spot.iter().any(|it| {
        matches!(it, Event::Queue(QueueEvent::Sent { notice: Notice::SpotWarning(_), .. }))
    }));
    let taken = spot.iter().find_map(|event| match event {
        Event::Instance(instance) if instance.state == InstanceState::Terminated => Some(instance),
        _ => None,
    });
    let tags = &taken.unwrap().tags;
    assert!([RUN_TAG, EXPIRES_TAG, "team"].iter().all(|key| tags.contains_key(*key)), "{tags:?}");
}

pub async fn a_dry_run_shows_the_account_and_the_cost_and_creates_nothing(it: TestAccount) {
    let output = it.expect(0, "run --dry-run").await;
    let zones = "in us-east-1a, us-east-1b, us-east-1c\n";
    assert_says(&output, &["account 000000000000 in us-east-1", zones, "$0.31 an hour"]);
    it.configure(json!({"kubernetes": "1.31"}));
    assert_says(&it.expect(0, "up --dry-run").await, &["extended support", "$0.81 an hour"]);
    let calls = it.aws.calls();
    assert!(
        calls.iter().all(|call| call.contains(":Describe") || call.contains(":Get")),
        "{calls:?}"
    );
    it.assert_only_bystanders_remain();
}

pub async fn the_preflight_refuses_what_would_fail_later(it: TestAccount) {
    for (settings, hint) in [
        (json!({"account": "111122223333"}), "asks for 111122223333"),
        (json!({"kubernetes": "1.25"}), "one of 1.36, 1.35, 1.34, 1.31"),
        (json!({"zones": ["us-east-1a", "us-east-1e"]}), "from us-east-1a, us-east-1b, us-east-1c"),
        (json!({"system_nodes": {"instance_type": "m5.lrage"}}), "system_nodes.instance_type"),
    ] {
        it.configure(settings);
        assert_says(&it.expect(2, "up").await, &[hint]);
    }
    it.configure(json!({}));
    for (missing, hint) in
        [("AWS_REGION", "set AWS_REGION"), ("AWS_ACCESS_KEY_ID", "set AWS_PROFILE")]
    {
        let mut command = it.command("up");
        command.env_remove(missing);
        assert_says(&Process::spawn(command).ends_with(2).await, &[hint]);
    }
    let mut command = it.command("up");
    command.env("PATH", it.path("nowhere"));
    assert_says(&Process::spawn(command).ends_with(2).await, &["`helm` is not on the PATH"]);
    assert_says(&it.expect(2, "up --env eks").await, &["--karpenter VERSION"]);
    it.assert_only_bystanders_remain();
}

pub async fn a_rollback_names_the_first_failed_resource(it: TestAccount) {
    it.aws.set_faults(|faults| faults.failing = Some("Cluster"));
    let output = it.expect(2, "run join::one_node --out out").await;
    let reason =
        "created: CREATE_FAILED Cluster (AWS::EKS::Cluster): The account's quota is used up";
    assert_says(&output, &[reason]);
    it.assert_only_bystanders_remain();
}

pub async fn a_kept_cluster_serves_a_later_run(it: TestAccount) {
    let effect = FaultEffect::LoseReply;
    let fault = Fault::CloudCall { action: "CreateStack".into(), dry_run: false, effect };
    it.aws.inject(Injection { fault, skip: 0, times: Some(1) });
    it.expect(0, "up").await;
    let id = it.run_id().unwrap();

    let mut run = it.spawn("run join::one_node --out out");
    run.until(|output| output.contains("1 to run")).await;
    assert_says(&it.expect(2, "down").await, &["another process is using"]);
    assert_says(&run.ends_with(0).await, &[&format!("using {id}"), "stays up"]);
    assert!(it.created().contains(&id));

    it.expect(0, "down").await;
    it.assert_only_bystanders_remain();
    assert_says(&it.expect(0, "down").await, &["is not up here"]);
}
