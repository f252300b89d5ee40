use std::sync::Arc;

use plumbline_diagnosis::{Fact, Gap, Kubernetes};
use plumbline_fake_aws::{FakeAws, Settings};
use plumbline_fault_board::FaultBoard;
use plumbline_history::*;

use super::*;

struct NoObjects;

#[async_trait::async_trait]
impl Kubernetes for NoObjects {
    async fn get(&self, path: &str) -> Fact<serde_json::Value> {
        Err(Gap::no_such("object at", path))
    }
}

/// A claim whose instance runs and never joins, in a run that gives it no time to.
async fn stuck_claim() -> (FakeAws, Recorder, Diagnoses) {
    let mut header =
        Header { coverage: [Source::Claims, Source::Instances].into(), ..Header::default() };
    header.limits.join = SignedDuration::ZERO;
    let recorder = Recorder::unsaved();
    let observer = Observer::new(&recorder, &header);
    let settings = Settings { stop_time: Duration::ZERO, ..Settings::default() };
    let aws = FakeAws::start(settings, recorder.clone(), FaultBoard::new(recorder.clone()))
        .await
        .unwrap();
    let (pool, node_class) = ("pool".into(), "class".into());
    aws.perform(&Action::LaunchStray { pool, node_class, age: SignedDuration::ZERO }).unwrap();

    let launched = Condition { status: Status::True, ..Condition::default() };
    recorder.record(Event::Claim(Change::seen(Claim {
        meta: Meta { name: "stuck".into(), ..Meta::default() },
        conditions: Conditions([(Conditions::LAUNCHED.into(), launched)].into()),
        provider_id: Some(format!("aws:///us-east-1a/{}", aws.instances()[0].id)),
        ..Claim::default()
    })));
    let (cloud, kubernetes) = (Arc::new(aws.clone()), Arc::new(NoObjects));
    let examiner =
        FactCollector { cloud, kubernetes, cluster: aws.settings().cluster_name.clone() };
    (aws, recorder, Diagnoses::new(Some(examiner), observer))
}

#[tokio::test]
async fn a_late_claim_is_diagnosed_while_its_instance_still_runs() {
    let (aws, recorder, mut diagnoses) = stuck_claim().await;
    diagnoses.take_due(recorder.now() - SignedDuration::from_hours(1)).await;
    assert!(diagnoses.taken.is_empty());
    diagnoses.take_due(recorder.now() + SignedDuration::from_secs(1)).await;

    aws.perform(&Action::TerminateInstance(aws.instances()[0].id.clone())).unwrap();
    let has_ended = async || Ok(aws.instances()[0].state == InstanceState::Terminated);
    plumbline_fixtures::poll_until("the instance to end", has_ended).await.unwrap();

    let text = diagnoses.of_unexpected_failures().await;
    assert!(text.starts_with("NodeClaim stuck") && text.contains("routes"), "{text}");
    assert!(!text.contains("EC2 does not tell"), "{text}");
}

#[tokio::test]
async fn a_failure_that_the_scenario_expects_gets_no_diagnosis() {
    let (_aws, recorder, mut diagnoses) = stuck_claim().await;
    let (invariant, subjects) = (INSTANCE_JOINS.name.into(), vec!["stuck".into()]);
    recorder.record(Event::Script(Script::ExpectFailure { invariant, subjects }));
    diagnoses.take_due(recorder.now() + SignedDuration::from_secs(1)).await;
    assert_eq!(diagnoses.taken.len(), 1);
    assert_eq!(diagnoses.of_unexpected_failures().await, "");
}
