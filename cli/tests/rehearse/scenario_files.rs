//! The examples in `plans/` run with the other scenarios, in `scenarios.rs`.

use serde_json::json;

use crate::{cluster::*, command::User};

const APPLY: &str = "version: 2\nsteps:\n  - apply: {files: [objects.yaml]}\n";

#[test]
fn a_folder_runs_as_a_suite_in_which_an_unmet_expectation_is_violated() {
    let mut user = User::new();
    user.write_list("suite/objects.yaml", &[class(), pool("web"), workload("web")]);
    user.write_list("suite/dump.yaml", &teams(&["web"]));
    let restored = "version: 2\nstart-from: [dump.yaml]\nsteps:
  - expect: {nodes: {count: 1, with: {running: shop/web, labels: {topology.kubernetes.io/zone: eu-west-1b}}}}
  - delete-claim: {pool: web}
  - wait: {replaced: web}
  - expect: {undisturbed: web}";
    user.write("suite/a.yaml", restored);
    // The small range of instance types lacks the pool's.
    let portable = "  - expect: {status: {object: NodePool/web, condition: Ready, is: true}}
  - patch: {object: NodePool/web, merge: {spec: {template: {spec: {requirements: []}}}}}
  - scale: {object: Deployment/web, replicas: 2}
  - expect: {ready: web}";
    user.write("suite/b.yaml", &format!("{APPLY}{portable}"));
    user.write("suite/c.yaml", &format!("{APPLY}  - upgrade"));

    let output = user.expect("run --plan suite --out out", 1);

    assert_eq!(json!(user.verdicts()), json!(["violated", "held", "skipped"]), "{output}");
    assert!(output.contains("the nodes of web are left alone, but saw that web-1 was"), "{output}");
}

#[test]
fn a_mistake_gets_its_line_and_its_cure() {
    let mut user = User::new();
    user.write_list("objects.yaml", &[pool("web"), workload("web")]);
    for (rest, cure) in [
        ("  - scael: {}", "did you mean `scale`?"),
        ("  - wait: {ready: wbe}", "no step before this applies `wbe`"),
        ("  - delete: web", "could be `NodePool/web` or `Deployment/shop/web`"),
        ("  - heal: outage", "no step before this injects `outage`"),
        ("  - pause: 5", "has no unit"),
        ("  - apply: {objects: [{apiVersion: v1, kind: Secret}]}", "cannot apply a Secret"),
        ("  - apply: {files: [none.yaml]}", "cannot read none.yaml"),
        ("exercises: [instance-join]", "did you mean `instance-joins`?"),
        ("breaks: [controller-stays-up]", "only an outcome"),
    ] {
        user.write("plan.yaml", &format!("{APPLY}{rest}"));
        let output = user.expect("run --plan plan.yaml --dry-run", 2);
        assert!(output.contains("plan.yaml, line 4") && output.contains(cure), "{rest}\n{output}");
    }
    for (version, cure) in [("1", "needs `version: 2`"), ("3", "upgrade Plumbline")] {
        user.write("plan.yaml", &APPLY.replace('2', version));
        assert!(user.expect("run --plan plan.yaml --dry-run", 2).contains(cure));
    }
}

#[test]
fn the_published_schema_is_current() {
    assert!(
        User::new().expect("run --plan-schema", 0)
            == include_str!("../../../plans/scenario.schema.json"),
        "run `plumbline run --plan-schema > plans/scenario.schema.json`"
    );
}
