use std::{fs, path::Path};

use plumbline_history::{
    Event, Fault, FaultEffect, FaultEvent, History, Injection, InstanceState, Notice, QueueEvent,
};
use plumbline_reports::RunFolder;
use serde_json::json;

use crate::account::{EXPIRES_TAG, RUN_TAG, TestAccount, assert_says};

pub fn events(it: &TestAccount, scenario: &str) -> Vec<Event> {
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
