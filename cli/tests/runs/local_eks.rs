use std::{fs, os::unix::fs::symlink};

use nix::sys::signal::Signal;
use plumbline_history::{Event, History, InstanceState, Source};

use crate::command::{PLUMBLINE, User};

/// Slower than `local`, and still quick.
const ENVIRONMENT: &str = "local-eks: {boot: {min: 4s, max: 6s}, shutdown: {min: 3s, max: 5s}}";

#[test]
fn scenarios_hold_among_slow_nodes_and_daemons_on_what_eks_would_record() {
    let mut user = User::new();
    user.write("slow.yaml", ENVIRONMENT);
    let scenarios = "respelled_quantity join::never_joins category_change spot_warning";
    let output = user.expect(&format!("run {scenarios} --env slow.yaml --jobs 4 --out out"), 0);
    assert_eq!(user.verdicts(), ["held"; 4], "{output}");

    let folder = "out/scenarios/finalizers.respelled_quantity";
    let history = History::open(&user.path(&format!("{folder}/history.jsonl"))).unwrap();
    assert!(history.header.coverage.is_disjoint(&[Source::CloudCalls, Source::ApiWrites].into()));
    let first = |is_it: fn(&Event) -> bool| history.records.iter().find(|it| is_it(&it.event));
    assert!(first(|it| matches!(it, Event::CloudCall(_) | Event::ApiWrite(_))).is_none());

    let Event::Claim(claim) = &first(|it| matches!(it, Event::Claim(_))).unwrap().event else {
        unreachable!()
    };
    assert_eq!(claim.object().requests["cpu"], "180m", "the daemons ask for all of it");
    let created = first(|it| matches!(it, Event::Claim(_))).unwrap().at;
    let joined = first(|it| matches!(it, Event::Node(_))).unwrap().at;
    assert!(joined.duration_since(created).as_secs() >= 2);
    let ending =
        first(|it| matches!(it, Event::Instance(it) if it.state == InstanceState::ShuttingDown));
    assert!(ending.is_some());
    assert!(
        user.read(&format!("{folder}/usage.csv")).starts_with("finalizers::respelled_quantity,")
    );
}

const READ_ONLY: &str = "
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: karpenter}
rules: [{apiGroups: ['*'], resources: ['*'], verbs: [get, list, watch]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: karpenter}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: karpenter}
subjects: [{kind: ServiceAccount, name: '{{ .Values.serviceAccount.name }}', namespace: kube-system}]
";

#[test]
#[ignore = "needs helm"]
fn a_controller_has_only_the_rights_that_its_chart_gives_it() {
    let mut user = User::new();
    let version = r#"{"message": "discovered karpenter version", "version": "1.14.0"}"#;
    let script = format!("#!/bin/sh\necho '{version}'\nexec '{PLUMBLINE}' --become-reference\n");
    user.write("build/controller", &script);
    user.write("build/chart/Chart.yaml", "{apiVersion: v2, name: karpenter, version: 0.1.0}");
    user.write("build/chart/templates/roles.yaml", READ_ONLY);
    let crds = concat!(env!("CARGO_MANIFEST_DIR"), "/../fakes/reference/crds");
    symlink(crds, user.path("build/crds")).unwrap();

    let line = "run join::one_node --env local-eks --karpenter build --out out";
    user.start(&mut user.command(PLUMBLINE, line));
    user.until("a refused write", |user| {
        let log = fs::read_to_string(user.path("out/scenarios/join.one_node/controller.log"));
        log.is_ok_and(|it| it.contains("system:serviceaccount:kube-system:karpenter"))
    });
    user.signal(Signal::SIGINT);
    user.expect_exit(3);
}
