//! When a trouble lasts, when it is over, and when it is none.

use crate::*;

const CONFLICT: &str =
    "Operation cannot be fulfilled on nodeclaims.karpenter.sh \"a\": the object has been modified";

fn lasts(files: &[&str]) -> bool {
    let all = troubles(&history(files));
    assert_eq!(all.len(), 1, "{all:#?}");
    all[0].lasting
}

#[test]
fn a_lack_of_capacity_is_over_once_its_own_pool_launches() {
    let failed = launch_failed(0, "gpu-aaaaa", SHORTAGE);
    assert!(!lasts(&[&(failed.clone() + &join(200, "gpu-bbbbb"))]));
    assert!(lasts(&[&(failed.clone() + &join(200, "web-bbbbb"))]));
    assert!(lasts(&[&failed, &join(200, "gpu-bbbbb")]), "another file is another excerpt");
    assert!(lasts(&[&(failed + &join(90_000, "gpu-bbbbb"))]));
}

#[test]
fn an_error_is_over_once_the_log_has_gone_on_past_its_next_retry() {
    let denied = error(0, DENIED) + &join(60, "web-aaaaa");
    assert!(lasts(&[&denied]));
    assert!(!lasts(&[&(denied + &join(1500, "web-bbbbb"))]));
}

#[test]
fn a_pod_that_the_next_pass_places_is_no_trouble() {
    let log = pending(0, "a", "no instance type met all requirements") + &join(10, "web-aaaaa");
    assert_eq!(found(&log), []);
    assert!(lasts(&[&(log + &pending(60, "a", "no instance type met all requirements"))]));
}

#[test]
fn only_a_later_dump_shows_that_a_class_has_recovered() {
    let fields = json!({ "controller": "nodeclass", "EC2NodeClass": { "name": "main" }, "error": "no subnets found" });
    let log = line(0, "ERROR", "Reconciler error", fields);
    let ready = |second| {
        format!(
            "kind: EC2NodeClass\nmetadata:\n  name: main\nstatus:\n  conditions:\n  - {{type: Ready, status: 'True', lastTransitionTime: '{}'}}\n",
            at(second)
        )
    };
    assert!(lasts(&[&log, &ready(-600)]));
    assert!(!lasts(&[&log, &ready(600)]));
}

#[test]
fn a_failing_condition_outlasts_the_silence_of_the_log() {
    let class = format!(
        "kind: EC2NodeClass\nmetadata:\n  name: main\nstatus:\n  conditions:\n  - {{type: Ready, status: 'False', lastTransitionTime: '{}'}}\n",
        at(-5)
    );
    let fields = json!({ "controller": "nodeclass", "EC2NodeClass": { "name": "main" }, "error": "no subnets found" });
    let log = line(0, "ERROR", "Reconciler error", fields)
        + &join(60, "web-aaaaa")
        + &join(1500, "web-bbbbb");
    assert!(!lasts(&[&log]));
    assert!(lasts(&[&log, &class]));
}

#[test]
fn a_denied_termination_is_over_once_the_claim_is_gone() {
    let fields = json!({ "NodeClaim": { "name": "web-aaaaa" }, "error": "operation error EC2: TerminateInstances, UnauthorizedOperation" });
    let log = join(0, "web-aaaaa") + &line(90, "ERROR", "Reconciler error", fields);
    assert!(lasts(&[&log]));
    assert!(!lasts(&[&(log + &about(95, "deleted nodeclaim", "web-aaaaa"))]));
}

#[test]
fn a_write_conflict_is_routine_until_it_never_ends() {
    assert_eq!(found(&(error(0, CONFLICT) + &error(1, CONFLICT))), []);
    assert_eq!(found(&(0..20).map(|n| error(n * 600, CONFLICT)).collect::<String>()), []);
    let endless: String = (0..10).map(|n| error(1 << n, CONFLICT)).collect();
    assert!(says(&endless, UnknownError, &["keeps coming"]).lasting);
}

#[test]
fn a_trouble_keeps_its_id_as_the_history_grows_and_the_worst_is_first() {
    let log = error(0, "boom") + &error(1, DENIED);
    let (before, after) = (found(&log), found(&(log + &error(5, DENIED))));
    assert_eq!(Vec::from_iter(after.iter().map(|it| it.kind)), [AccessDenied, UnknownError]);
    assert_eq!((&before[0].id, before[0].count + 1), (&after[0].id, after[0].count));
    assert_ne!(after[0].id, after[1].id);
}

#[test]
fn no_error_is_lost_from_a_log_that_is_too_long_to_keep() {
    let noise: String = (0..12_000).map(|n| error(n, &format!("request {n} went boom"))).collect();
    let all = found(&(noise + &error(12_000, DENIED)));
    let summary = Vec::from_iter(all.iter().map(|it| (it.kind, it.count, it.last)));
    assert_eq!(
        summary,
        [(AccessDenied, 1, Some(at(12_000))), (UnknownError, 12_000, Some(at(11_999)))]
    );
}
