//! Each kind in the wordings of several releases.

use crate::*;

#[test]
fn a_recovered_panic_counts_once_and_names_its_fix() {
    let observed = json!({ "commit": "54ada83", "controller": "disruption", "panic": NIL, "stacktrace": STACK });
    let log = line(0, "ERROR", "Observed a panic", observed)
        + &error(0, &format!("panic: {NIL} [recovered]"));
    let words =
        ["recovered", "disruption", "scheduling.hashSelector (topologygroup.go:212)", "v1.7.1"];
    assert_eq!(says(&log, ControllerCrash, &words).count, 1);
    let fixed = says(&log.replace("54ada83", "85eeae8"), ControllerCrash, &["knows no fix"]);
    assert!(!fixed.message.contains("v1.7.1"));
}

#[test]
fn a_controller_that_stops_on_purpose_gets_the_cure() {
    for (text, cure) in [
        ("panic: leader election lost\n".to_owned(), "Lease"),
        (
            "panic: AWS.SimpleQueueService.NonExistentQueue: no queue\n\tstatus code: 400\n".into(),
            "interruptionQueue",
        ),
        (
            line(
                0,
                "ERROR",
                "ec2 api connectivity check failed",
                json!({ "error": "dial tcp: i/o timeout" }),
            ),
            "dnsPolicy",
        ),
        (format!("fatal error: concurrent map writes\n\n{STACK}"), "concurrent map writes"),
    ] {
        says(&text, ControllerCrash, &[cure]);
    }
}

#[test]
fn each_pool_gets_the_one_thing_that_fails() {
    let pool = |name, why| {
        format!(
            r#"incompatible with nodepool "{name}", daemonset overhead={{"cpu":"180m","pods":"3"}}, {why}"#
        )
    };
    let wall = [
        pool("gpu", "did not tolerate gpu=true:NoSchedule; did not tolerate team=a:NoSchedule"),
        pool("arm", "incompatible requirements, key kubernetes.io/arch, kubernetes.io/arch In [amd64] not in kubernetes.io/arch In [arm64]"),
        pool("main", r#"no instance type satisfied resources {"cpu":"200","pods":"4"} and requirements karpenter.k8s.aws/instance-cpu In [4 8], karpenter.sh/nodepool In [main] (no instance type has enough resources)"#),
        pool("web", r#"incompatible requirements, label "tier" does not have known values"#),
    ]
    .join("; ");
    let expected = "Karpenter can make no node for pod shop/a.
NodePool main: no instance type has enough resources, for cpu 200, pods 4, with karpenter.k8s.aws/instance-cpu In [4 8].
NodePool web: the pod needs the label tier, which the pool does not define.
NodePool arm: the pod needs kubernetes.io/arch In [amd64], but the pool has kubernetes.io/arch In [arm64].
NodePool gpu: the pod does not tolerate the taint gpu=true:NoSchedule.";
    let old =
        line(0, "ERROR", &format!("Could not schedule pod, {wall}"), json!({ "pod": "shop/a" }));
    let event = format!("shop 2m Warning FailedScheduling pod/a Failed to schedule pod, {wall}\n");
    for text in [pending(0, "a", &wall), old, event] {
        assert_eq!(says(&text, Unschedulable, &["Lower the pod's requests"]).message, expected);
    }
}

#[test]
fn the_last_of_many_pools_is_still_read() {
    let noise = |n| {
        format!(
            r#"incompatible with nodepool "p{n}", daemonset overhead={{"cpu":"180m","memory":"120Mi","pods":"3"}}, did not tolerate example.com/team=t{n}:NoSchedule; "#
        )
    };
    let wall = (0..40).map(noise).collect::<String>()
        + r#"incompatible with nodepool "db", daemonset overhead={"pods":"3"}, unsatisfiable topology constraint for pod anti-affinity, key=kubernetes.io/hostname"#;
    says(
        &pending(0, "a", &wall),
        Unschedulable,
        &["db: its pod anti-affinity on kubernetes.io/hostname", "29 more pools"],
    );
}

#[test]
fn later_releases_name_no_pool() {
    for (why, said) in [
        ("did not tolerate taint (taint=gpu=true:NoSchedule)", "the taint gpu=true:NoSchedule"),
        (
            r#"no instance type has the required offering, requirements=topology.kubernetes.io/zone In [z-1], resources={"cpu":"1"}"#,
            "zone In [z-1]",
        ),
        ("nodepool requirements filtered out all available instance types", "filtered out all"),
    ] {
        let log = pending(0, "a", why) + &pending(0, "b", why) + &pending(10, "a", why);
        assert_eq!(says(&log, Unschedulable, &["2 pods (shop/a and shop/b)", said]).count, 3);
    }
}

#[test]
fn a_denial_names_the_action_the_role_and_what_denied_it() {
    says(
        &error(0, DENIED),
        AccessDenied,
        &["role scaler is denied iam:ListInstanceProfiles", "since v1.7.0"],
    );
    let by = |policy| DENIED.split(" because").next().unwrap().to_owned() + policy;
    for (text, said) in [
        (by(" with an explicit deny in a permissions boundary"), "by its permissions boundary"),
        (by(" because no service control policy allows the action"), "(SCP)"),
        ("operation error EC2: DescribeImages, api error UnauthorizedOperation: You are not authorized to perform this operation.".into(), "denied ec2:DescribeImages"),
        ("with fleet error(s), AuthFailure.ServiceLinkedRoleCreationNotPermitted: no".into(), "create-service-linked-role"),
        ("WebIdentityErr: failed to retrieve credentials".into(), "trust policy"),
        (r#"nodeoverlays.karpenter.sh is forbidden: User "system:serviceaccount:k:k" cannot list resource "nodeoverlays" in API group"#.into(), "list nodeoverlays by Kubernetes RBAC"),
    ] {
        says(&error(0, &text), AccessDenied, &[said]);
    }
}

#[test]
fn a_lack_of_capacity_names_the_offering_or_the_quota() {
    let fleet =
        |error| format!("creating instance, insufficient capacity, with fleet error(s), {error}");
    for (error, said) in [
        (SHORTAGE.to_owned(), "p4d.24xlarge in us-east-1a"),
        (
            fleet(
                "VcpuLimitExceeded: You have requested more vCPU capacity than your current vCPU limit of 32 allows",
            ),
            "vCPU quota of 32",
        ),
        (
            fleet(
                "MaxSpotInstanceCountExceeded: Max spot instance count exceeded; UnfulfillableCapacity: no",
            ),
            "Spot quota",
        ),
        (
            fleet(
                "InsufficientFreeAddressesInSubnet: There are not enough free addresses in subnet 'subnet-0a1' to satisfy",
            ),
            "subnet subnet-0a1",
        ),
    ] {
        says(&launch_failed(0, "gpu-abcde", &error), NoCapacity, &[said, "gpu-abcde"]);
    }
    let offering = json!({ "reason": "InsufficientInstanceCapacity", "instance-type": "c7g.large", "zone": "eu-west-1c" });
    says(
        &line(0, "DEBUG", "removing offering from offerings", offering),
        NoCapacity,
        &["c7g.large in eu-west-1c"],
    );
}

#[test]
fn a_missing_class_is_no_lack_of_capacity() {
    let why = r#"insufficient capacity, resolving node class, EC2NodeClass.karpenter.k8s.aws "gone" not found"#;
    let log = launch_failed(0, "main-abcde", why);
    says(&log, ClassNotReady, &["class gone", "nodeClassRef"]);
    assert_eq!(found(&log).len(), 1);
}

#[test]
fn a_class_names_the_condition_that_the_others_follow_from() {
    let conditions = "status:
  conditions:
  - {type: SubnetsReady, status: 'False', reason: SubnetsNotFound, message: SubnetSelector did not match any Subnets}
  - {type: ValidationSucceeded, status: 'False', reason: DependenciesNotReady, message: Awaiting AMI}
  - {type: Ready, status: 'False', reason: UnhealthyDependents, message: SubnetsReady=False}
";
    let whole = format!(
        "apiVersion: karpenter.k8s.aws/v1\nkind: EC2NodeClass\nmetadata:\n  name: main\n{conditions}"
    );
    for text in [&whole, conditions] {
        let trouble = says(
            text,
            ClassNotReady,
            &["SubnetsReady=False (SubnetsNotFound", "subnetSelectorTerms"],
        );
        assert!(!trouble.message.contains("Awaiting"));
    }
    let ignored =
        line(0, "ERROR", "ignoring nodepool, not ready", json!({ "NodePool": { "name": "web" } }));
    for text in
        [&ignored, "NAME NODECLASS NODES READY AGE\nweb main 0 False 3h\nok other 2 True 3h\n"]
    {
        says(text, ClassNotReady, &["NodePool web", "kubectl describe"]);
    }
}

#[test]
fn the_events_of_a_class_tell_of_it_until_it_is_ready_again() {
    let event = |age, change| {
        format!(
            "{age} Normal Ready ec2nodeclass/main Status condition transitioned, Type: Ready, Status: {change}\n"
        )
    };
    let failed = event("30m", "True -> False, Reason: AMINotFound");
    assert!(says(&failed, ClassNotReady, &["class main", "amiSelectorTerms"]).lasting);
    assert!(
        !says(&(failed + &event("5m", "False -> True")), ClassNotReady, &["was not ready"]).lasting
    );
    let reasonless = "2m Warning nodepool/web Failed resolving NodeClass\n";
    says(reasonless, ClassNotReady, &["NodePool web", "nodeClassRef"]);
}

#[test]
fn a_pool_is_also_known_by_its_requirement() {
    let why = "no instance type has enough resources, requirements=karpenter.sh/nodepool In [web], resources={}";
    says(
        &pending(0, "a", why),
        Unschedulable,
        &["NodePool web: no instance type has enough resources."],
    );
}

#[test]
fn a_long_wait_for_sync_names_the_claim_without_an_instance() {
    let waiting = |seconds: std::ops::Range<i64>| -> String {
        seconds.map(|it| line(it, "DEBUG", "waiting on cluster sync", json!({}))).collect()
    };
    let created = about(0, "created nodeclaim", "main-stuck");
    says(&(created.clone() + &waiting(1..92)), ClusterSync, &["1m30s", "NodeClaim main-stuck"]);
    assert_eq!(found(&(created + &waiting(1..5))), []);
}

#[test]
fn a_limit_names_the_pool_and_the_resource() {
    for why in [
        r#"limits for nodepool: "web""#,
        r#"limits for nodepool "web""#,
        "limits for nodepool (NodePool=web)",
    ] {
        let log = pending(0, "a", &format!("all available instance types exceed {why}"));
        says(&log, LimitReached, &["NodePool web", "shop/a"]);
        assert_eq!(found(&log).len(), 1);
        let pool = "apiVersion: karpenter.sh/v1\nkind: NodePool\nmetadata:\n  name: web\nspec:\n  limits:\n    cpu: 64\n";
        says(&(log + pool), LimitReached, &["limit of cpu (64)"]);
    }
    for why in [
        "cpu resource usage of 72 exceeds limit of 64",
        "resource usage exceeds limit (limit=64, resource-name=cpu, usage=72)",
    ] {
        says(&error(0, &format!("creating node claim, {why}")), LimitReached, &["cpu: it uses 72"]);
    }
}

#[test]
fn a_block_names_what_blocks_and_for_how_long() {
    for (object, message, said) in [
        (
            "node/n",
            r#"Cannot disrupt Node: pdb "db/main" prevents pod evictions"#,
            "pdb -n db main",
        ),
        ("node/n", "Pdb prevents pod evictions (PodDisruptionBudget=db/main)", "pdb -n db main"),
        ("node/n", "Pdb prevents pod evictions (PodDisruptionBudget=[db/main])", "pdb -n db main"),
        (
            "node/n",
            r#"Cannot disrupt Node: Pod "ci/job" has "karpenter.sh/do-not-disrupt" annotation"#,
            "pod ci/job",
        ),
        (
            "node/n",
            r#"Pod has "karpenter.sh/do-not-disrupt" annotation (Pod=ci/job)"#,
            "pod ci/job",
        ),
        ("node/n", "Node is deleting or marked for deletion", "marked for deletion"),
        (
            "nodepool/web",
            "No allowed disruptions for disruption reason Drifted due to blocking budget",
            "NodePool web can be disrupted as Drifted",
        ),
    ] {
        let row = format!("1m (x90 over 3h1m) Normal DisruptionBlocked {object} {message}\n");
        says(&row, DisruptionBlocked, &[said, "at least 3h"]);
    }
    assert_eq!(found("1m Normal DisruptionBlocked node/n Node isn't initialized\n"), []);
}

#[test]
fn a_name_that_is_none_stays_out_of_commands() {
    let row = "1m Normal DisruptionBlocked node/n Cannot disrupt Node: pdb \"a/`reboot`\" prevents pod evictions\n";
    assert!(!says(row, DisruptionBlocked, &["get pdb NAME"]).next.contains("reboot"));
}

#[test]
fn drift_is_information_with_a_reason_and_a_count() {
    let mark = |claim| {
        line(
            0,
            "DEBUG",
            "marking drifted",
            json!({ "NodeClaim": { "name": claim }, "reason": "AMIDrift" }),
        )
    };
    let trouble = says(
        &(mark("web-aaaaa") + &mark("web-bbbbb")),
        DriftReason,
        &["another AMI", "2 nodes", "NodePool web"],
    );
    assert!(!trouble.needs_attention());
}

fn short_life(second: i64, claim: &str, reason: &str) -> String {
    let nodes =
        json!([{ "Node": { "name": format!("node-{claim}") }, "NodeClaim": { "name": claim } }]);
    join(second, claim)
        + &line(
            second + 100,
            "INFO",
            "disrupting node(s)",
            json!({ "reason": reason, "disrupted-nodes": nodes }),
        )
}

#[test]
fn churn_takes_three_short_lives_one_after_another() {
    let claims = ["web-aaaaa", "web-bbbbb", "web-ccccc"];
    let lives = |count: usize, apart: i64, reason| -> String {
        claims
            .iter()
            .zip(0..)
            .take(count)
            .map(|(claim, n)| short_life(n * apart, claim, reason))
            .collect()
    };
    says(&lives(3, 120, "empty"), Churn, &["NodePool web", "3 in a row", "as empty", "every 2m"]);
    says(&lives(3, 120, "drifted"), Churn, &["drift at once"]);
    for (count, apart) in [(2, 120), (3, 5), (3, 3600)] {
        assert_eq!(found(&lives(count, apart, "empty")), [], "{count} lives, {apart} s apart");
    }
}

#[test]
fn unknown_errors_fold_by_their_wording() {
    let log = [
        error(0, "frobbing i-0a1, boom"),
        error(9, "frobbing i-0b2, boom"),
        error(10, "another thing"),
    ]
    .concat();
    let all = found(&log);
    let summary = Vec::from_iter(all.iter().map(|it| (it.kind, it.count, it.first, it.last)));
    assert_eq!(
        summary,
        [
            (UnknownError, 2, Some(at(0)), Some(at(9))),
            (UnknownError, 1, Some(at(10)), Some(at(10)))
        ]
    );
    assert!(all[0].message.contains("frobbing i-0b2, boom"));
}
