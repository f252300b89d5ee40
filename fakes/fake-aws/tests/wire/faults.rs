use std::time::Instant;

use futures::StreamExt;
use jiff::SignedDuration;
use plumbline_fixtures::poll_until;
use plumbline_history::{
    Boot, CallOutcome, CapacityType, Event, Fault, FaultEffect, FaultEvent, InstanceState::*,
};

use crate::{
    client::{Aws, QUIET_PERIOD, send},
    launch::{LaunchSpec, usual},
};

const NO_CAPACITY: &str = "InsufficientInstanceCapacity";

fn on_fleet(effect: FaultEffect) -> Fault {
    Fault::cloud_call("CreateFleet", effect)
}

fn triggered(aws: &Aws) -> usize {
    let is_triggered = |event: &&Event| matches!(event, Event::Fault(FaultEvent::Struck { .. }));
    aws.history().iter().filter(is_triggered).count()
}

#[tokio::test]
async fn shortages_add_up_and_a_fleet_goes_round_them() {
    let aws = Aws::start().await;
    for (instance_type, zone, capacity_type) in [
        (Some("c5.large".into()), None, None),
        (None, Some("us-east-1a".into()), None),
        (None, None, Some(CapacityType::Spot)),
    ] {
        aws.inject(Fault::NoCapacity { instance_type, zone, capacity_type }, None);
    }
    let reply = LaunchSpec { types: &["c5.large", "m5.large"], ..usual() }.create_fleet(&aws).await;
    assert_eq!(reply.all("errorCode"), [NO_CAPACITY; 4]);
    let offering = aws.fake.instances()[0].offering.clone();
    assert_eq!((&*offering.instance_type, &*offering.zone), ("m5.large", "us-east-1b"));
    assert_eq!(triggered(&aws), 2);
}

#[tokio::test]
async fn a_fleet_that_launches_nothing_is_a_200_and_is_recorded_as_refused() {
    let aws = Aws::start().await;
    aws.inject(Fault::no_capacity_anywhere(), None);
    assert_eq!(usual().create_fleet(&aws).await.status, 200);
    let refused = CallOutcome::Refused { code: NO_CAPACITY.into() };
    assert_eq!(aws.calls("CreateFleet")[0].outcome, refused);
}

#[tokio::test]
async fn a_partial_fleet_says_why_it_is_short() {
    let aws = Aws::start().await;
    aws.inject(Fault::PartialFleet { launched: 2 }, None);
    assert!(
        LaunchSpec { count: 2, ..usual() }.create_fleet(&aws).await.all("errorCode").is_empty()
    );
    let reply = LaunchSpec { count: 5, ..usual() }.create_fleet(&aws).await;
    assert_eq!((reply.all("instanceIds/item").len(), &*reply.one("errorCode")), (2, NO_CAPACITY));
}

#[tokio::test]
async fn a_refusal_has_no_effect_and_spares_dry_runs() {
    let aws = Aws::start().await;
    aws.inject(on_fleet(FaultEffect::refuse(503, "RequestLimitExceeded")), Some(1));
    let dry = LaunchSpec { fleet: "DryRun=true", ..usual() };
    assert_eq!(dry.create_fleet(&aws).await.code(), "DryRunOperation");
    let reply = usual().create_fleet(&aws).await;
    assert_eq!((reply.status, &*reply.code()), (503, "RequestLimitExceeded"));
    assert!(aws.fake.instances().is_empty());

    let effect = FaultEffect::refuse(403, "UnauthorizedOperation");
    aws.inject(Fault::CloudCall { action: "CreateFleet".into(), dry_run: true, effect }, None);
    usual().launch(&aws).await;
    assert_eq!(dry.create_fleet(&aws).await.code(), "UnauthorizedOperation");
}

#[tokio::test]
async fn a_lost_reply_is_recovered_by_its_client_token() {
    let aws = Aws::start().await;
    aws.inject(on_fleet(FaultEffect::LoseReply), Some(1));
    let fleet = LaunchSpec { fleet: "ClientToken=t", ..usual() }.prepare(&aws).await;
    assert!(aws.form("ec2", "CreateFleet", &fleet).send().await.is_err());
    let lost = &aws.calls("CreateFleet")[0];
    assert_eq!(lost.outcome, CallOutcome::ReplyLost);
    assert_eq!(aws.ec2("CreateFleet", &fleet).await.one("instanceIds/item"), lost.instances[0].0);
}

#[tokio::test]
async fn a_held_call_is_answered_on_healing_and_only_a_held_reply_acts_before() {
    for (effect, launched) in [(FaultEffect::HoldRequest, 0), (FaultEffect::HoldReply, 1)] {
        let aws = Aws::start().await;
        let fault = aws.inject(on_fleet(effect), None);
        let call = tokio::spawn(send(aws.form("ec2", "CreateFleet", &usual().prepare(&aws).await)));
        poll_until("the fault", async || Ok(triggered(&aws) == 1)).await.unwrap();
        tokio::time::sleep(QUIET_PERIOD).await;
        assert_eq!((call.is_finished(), aws.fake.instances().len()), (false, launched));
        aws.board.heal(fault);
        assert_eq!(call.await.unwrap().all("instanceIds/item").len(), 1);
    }
}

#[tokio::test]
async fn a_held_request_is_dropped_once_its_caller_has_gone() {
    let aws = Aws::start().await;
    let fault = aws.inject(on_fleet(FaultEffect::HoldRequest), None);
    let call = tokio::spawn(send(aws.form("ec2", "CreateFleet", &usual().prepare(&aws).await)));
    poll_until("the fault", async || Ok(triggered(&aws) == 1)).await.unwrap();
    call.abort();
    // Whole calls, unlike a pause, give both ends their turns however starved the machine is.
    for _ in 0..10 {
        aws.ec2("DescribeVpcs", "").await;
    }
    aws.board.heal(fault);
    tokio::time::sleep(QUIET_PERIOD).await;
    assert!(aws.fake.instances().is_empty());
}

#[tokio::test]
async fn a_delay_is_waited_out() {
    let aws = Aws::start().await;
    aws.inject(on_fleet(FaultEffect::Delay(SignedDuration::try_from(QUIET_PERIOD).unwrap())), None);
    let start = Instant::now();
    usual().launch(&aws).await;
    assert!(start.elapsed() >= QUIET_PERIOD);
}

#[tokio::test]
async fn stale_reads_hide_an_instance_until_they_are_healed() {
    let aws = Aws::start().await;
    let fault = aws.inject(Fault::StaleReads, Some(1));
    let by_id = format!("InstanceId.1={}", usual().launch(&aws).await);
    assert!(aws.ec2("DescribeInstances", "").await.all("instanceId").is_empty());
    assert_eq!(aws.ec2("TerminateInstances", &by_id).await.code(), "InvalidInstanceID.NotFound");
    aws.board.heal(fault);
    assert_eq!(aws.ec2("DescribeInstances", &by_id).await.all("instanceId").len(), 1);
}

#[tokio::test]
async fn a_shutdown_hangs_until_it_is_healed() {
    let aws = Aws::start().await;
    let fault = aws.inject(Fault::HangInShutdown, None);
    let id = usual().launch(&aws).await;
    aws.ec2("TerminateInstances", &format!("InstanceId.1={id}")).await;
    tokio::time::sleep(QUIET_PERIOD).await;
    assert_eq!(aws.states(&id).last(), Some(&ShuttingDown));
    aws.board.heal(fault);
    aws.reaches(&id, Terminated).await;
}

#[tokio::test]
async fn a_boot_fault_reaches_the_kubelet_and_an_instance_that_dies_never_runs() {
    let aws = Aws::start().await;
    aws.inject(Fault::Boot(Boot::Dies), Some(1));
    let id = usual().launch(&aws).await;
    assert_eq!(aws.fake.machines().next().await.unwrap().boot.unwrap().effect, Boot::Dies);
    aws.reaches(&id, Terminated).await;
    assert_eq!(aws.states(&id), [Pending, ShuttingDown, Terminated]);
}
