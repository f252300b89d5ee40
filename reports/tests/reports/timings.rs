use jiff::SignedDuration;
use plumbline_history::*;
use plumbline_reports::{Basis, NodeTimings, Phase, Phase::*, Removal, Timings};

use crate::builder::{Builder, replacement, time};

const SECOND: SignedDuration = SignedDuration::from_secs(1);

fn times(node: &NodeTimings) -> Vec<(Phase, f64)> {
    node.spans.iter().map(|span| (span.phase, span.seconds)).collect()
}

fn seconds(node: &NodeTimings, phase: Phase) -> Option<f64> {
    node.spans.iter().find(|span| span.phase == phase).map(|span| span.seconds)
}

fn with_basis(node: &NodeTimings, basis: Basis) -> Vec<Phase> {
    node.spans.iter().filter(|span| span.basis == basis).map(|span| span.phase).collect()
}

fn joined(more: impl FnOnce(&mut Builder)) -> Timings {
    let mut builder = Builder::new("s");
    builder.join(1.0, "a");
    more(&mut builder);
    Timings::of(&builder.end(60.0))
}

#[test]
fn every_phase_of_a_replaced_node_has_its_exact_time() {
    let timings = Timings::of(&replacement("s", "old", 28.0).end(60.0));
    let expected = [
        (PendingToReady, 9.0),
        (PendingToClaim, 1.2),
        (Launch, 0.5),
        (LaunchRequest, 0.1),
        (LaunchCall, 0.3),
        (Registration, 3.1),
        (Phase::Boot, 3.0),
        (NodeToRegistered, 0.2),
        (Initialization, 3.7),
        (NodeStartup, 3.6),
        (ReadyToInitialized, 0.3),
        (PodReady, 2.8),
        (Replacement, 7.5),
        (Handover, 0.5),
        (Deletion, 11.0),
        (FirstEviction, 0.6),
        (Drain, 2.0),
        (TerminationRequest, 0.9),
        (Shutdown, 4.0),
        (Finalizer, 3.5),
    ];
    assert_eq!(times(&timings.nodes[0]), expected);
    assert_eq!(
        seconds(&timings.nodes[1], PendingToClaim),
        None,
        "no pod waited for the replacement"
    );
    let calls = [("ec2:CreateFleet".to_owned(), 2), ("ec2:TerminateInstances".to_owned(), 1)];
    assert_eq!(timings.aws_calls, Some(calls.into()));
}

#[test]
fn a_phase_whose_ends_came_in_the_wrong_order_has_no_sample() {
    let timings = Timings::of(&replacement("s", "old", 22.0).end(60.0));
    assert_eq!(seconds(&timings.nodes[0], Handover), None);
}

#[test]
fn only_the_controllers_own_time_is_real_on_a_fake_cloud() {
    let real = with_basis(&joined(|_| {}).nodes[0], Basis::Real);
    assert_eq!(real, [PendingToClaim, LaunchRequest, NodeToRegistered, ReadyToInitialized]);
    let on_aws = joined(|builder| builder.header.environment.as_mut().unwrap().simulated = false);
    assert!(on_aws.spans().all(|span| span.basis == Basis::Real));
}

#[test]
fn a_boot_fault_marks_only_the_startup_of_the_instance_that_it_struck() {
    let timings = joined(|builder| {
        builder.join(1.0, "b");
        builder.fault_hits(2.6, Fault::Boot(plumbline_history::Boot::Delayed(SECOND)), "i-a");
    });
    let startup = [PendingToReady, Registration, Phase::Boot, Initialization, NodeStartup];
    assert_eq!(with_basis(&timings.nodes[0], Basis::Disturbed), startup);
    assert_eq!(with_basis(&timings.nodes[1], Basis::Disturbed), []);
}

#[test]
fn a_held_call_a_stopped_controller_a_gap_and_a_stall_mark_what_they_overlap() {
    let causes: [fn(&mut Builder); 4] = [
        |builder| {
            let (action, effect) = ("DescribeImages".into(), FaultEffect::HoldReply);
            let id = builder.fault_hits(
                0.5,
                Fault::CloudCall { action, dry_run: false, effect },
                "call",
            );
            builder.add(1.5, Event::Fault(FaultEvent::Healed { id }));
        },
        |builder| {
            builder.add(0.5, Event::Controller(ControllerEvent::Stopped { replica: "r".into() }));
            builder.add(
                1.5,
                Event::Controller(ControllerEvent::Started { replica: "r".into(), version: None }),
            );
        },
        |builder| builder.add(1.5, Event::Gap { source: Source::Pods, since: time(0.5) }),
        |builder| builder.add(1.5, Event::Stall(SECOND)),
    ];
    for cause in causes {
        assert_eq!(
            with_basis(&joined(cause).nodes[0], Basis::Disturbed),
            [PendingToReady, PendingToClaim]
        );
    }
}

#[test]
fn back_dating_marks_the_spans_that_it_cut_short() {
    let backdate = Script::Backdate { kind: Kind::Claim, name: "a".into(), by: SECOND };
    let timings = joined(|builder| builder.script(4.0, backdate));
    assert_eq!(
        with_basis(&timings.nodes[0], Basis::Backdated),
        [PendingToReady, Registration, Phase::Boot]
    );
}

#[test]
fn the_wait_for_a_claim_that_failed_is_not_charged_to_the_next() {
    let timings = joined(|builder| {
        let claim =
            Claim { meta: Meta { name: "failed".into(), ..Meta::default() }, ..Claim::default() };
        builder.add(1.1, Event::Claim(Change::seen(claim.clone())));
        builder.add(2.0, Event::Claim(Change::gone(claim)));
    });
    assert_eq!(seconds(&timings.nodes[1], PendingToClaim), Some(0.2));
}

#[test]
fn a_spot_warning_is_timed_to_the_taint_and_the_drain() {
    let mut builder = Builder::new("s");
    let machine = builder.join(1.0, "a");
    let notice = Notice::SpotWarning(InstanceId("i-a".into()));
    builder.add(20.0, Event::Queue(QueueEvent::Sent { message: "m".into(), notice }));
    builder.remove(21.0, machine);
    let node = &Timings::of(&builder.end(60.0)).nodes[0];
    assert_eq!(
        [NoticeToTaint, NoticeToDrained].map(|phase| seconds(node, phase)),
        [Some(1.2), Some(3.6)]
    );
    assert_eq!(
        (node.spot_margin_seconds, node.removal),
        (Some(116.4), Some(Removal::SpotInterruption))
    );
}

#[test]
fn a_log_alone_gives_the_coarse_phases_and_the_reason_for_a_removal() {
    let mut builder = Builder::new("s");
    builder.header = Header::default();
    let candidates = vec![Candidate { node: "n".into(), claim: Some("old".into()) }];
    let reason = Some(DisruptionReason::Drifted);
    builder.log(
        1.0,
        "old",
        Fact::Decided(Command { id: None, reason, candidates, replacements: 1 }),
    );
    builder.log(2.0, "new", Fact::Created { replacement: true });
    builder.log(4.0, "new", Fact::Launched { replacement: true });
    builder.log(34.0, "new", Fact::Registered);
    builder.log(44.0, "new", Fact::Initialized);
    builder.log(45.0, "old", Fact::TerminationStarted);
    builder.log(95.0, "old", Fact::ClaimReleased { launched: None, registered: None });
    let timings = Timings::of(&builder.end(100.0));
    assert_eq!(times(&timings.nodes[0]), [(Replacement, 43.0), (Handover, 1.0), (Deletion, 50.0)]);
    assert_eq!(
        times(&timings.nodes[1]),
        [(Launch, 2.0), (Registration, 30.0), (Initialization, 10.0)]
    );
    assert_eq!((timings.nodes[0].removal, timings.aws_calls), (Some(Removal::Drifted), None));
}

#[test]
fn downtime_leaves_out_the_start_and_a_scale_up() {
    let mut builder = Builder::new("s");
    builder.workload(0.0, 1);
    let first = builder.join(1.0, "a");
    builder.workload(15.0, 2);
    let second = builder.join(15.0, "b");
    builder.remove(29.4, first);
    builder.remove(39.4, second);
    let workload = &Timings::of(&builder.end(60.0)).workloads[0];
    assert_eq!((workload.downtime_seconds, workload.outage_seconds), (Some(30.0), Some(20.0)));
}

#[test]
fn a_workload_that_never_came_up_has_no_downtime_rather_than_none_at_all() {
    assert_eq!(joined(|builder| builder.workload(0.0, 2)).workloads[0].downtime_seconds, None);
}

#[test]
fn the_controllers_cpu_adds_up_over_a_restart() {
    let usage = |cpu, peak_memory_bytes| ControllerEvent::Usage {
        replica: "r".into(),
        cpu: SECOND * cpu,
        peak_memory_bytes,
    };
    let restart = ControllerEvent::Started { replica: "r".into(), version: None };
    let events = [usage(1, 5), usage(3, 9), restart, usage(2, 7)];
    let total = joined(|builder| {
        events.into_iter().for_each(|event| builder.add(30.0, Event::Controller(event)))
    });
    let total = total.controller.unwrap();
    assert_eq!((total.cpu_seconds, total.peak_memory_bytes), (5.0, 9));
    assert_eq!(joined(|_| {}).controller, None);
}

#[test]
fn a_dump_gives_spans_only_between_the_times_that_it_states() {
    let mut claim = Claim::default();
    (claim.meta.name, claim.meta.created) = ("a".into(), Some(time(-900.0)));
    for (kind, since) in
        [(Conditions::LAUNCHED, Some(time(-897.0))), (Conditions::REGISTERED, None)]
    {
        claim
            .conditions
            .0
            .insert(kind.into(), Condition { status: Status::True, since, ..Condition::default() });
    }
    let records = vec![Record { at: time(0.0), event: Event::Claim(Change::seen(claim)) }];
    let history = History { header: Header::default(), records };
    assert_eq!(times(&Timings::of(&history).nodes[0]), [(Launch, 3.0)]);
    let text = plumbline_reports::terminal::timelines(&history);
    assert!(text.contains("a launched\n") && text.contains("a registered by then"), "{text}");
}
