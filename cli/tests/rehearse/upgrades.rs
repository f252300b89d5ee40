//! The built-in autoscaler stands in for both releases, and only their CRDs differ.

use plumbline_reference::CRDS;
use serde_json::{Value, json};

use crate::{
    cluster::*,
    command::{PLUMBLINE, User},
};

/// Its NodePools must meet `rule`.
fn release(user: &User, version: &str, rule: &str) {
    user.write(&format!("{version}/VERSION"), version);
    user.write(
        &format!("{version}/controller"),
        &format!("#!/bin/sh\nexec '{PLUMBLINE}' --become-reference\n"),
    );
    for (index, text) in CRDS.iter().enumerate() {
        let mut crd: Value = serde_saphyr::from_str(text).unwrap();
        if crd["spec"]["names"]["kind"] == "NodePool" {
            crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"] = json!({"spec": {
                "type": "object",
                "x-kubernetes-preserve-unknown-fields": true,
                "properties": {"weight": {"type": "integer", "x-kubernetes-validations": [{"rule": rule}]}},
            }});
        }
        user.write(&format!("{version}/crds/{index}.yaml"), &crd.to_string());
    }
}

fn upgrade(flags: &str, code: i32) -> Value {
    let mut user = User::new();
    release(&user, "v1.13.0", "self < 1000");
    release(&user, "v1.14.0", "self <= 100");
    let mut dump = teams(&["heavy"]);
    edit(&mut dump, "NodePool", "heavy", json!({"spec": {"weight": 500}}));
    user.write_list("cluster.yaml", &dump);
    user.expect(
        &format!(
            "rehearse cluster.yaml --upgrade-from v1.13.0 --karpenter v1.14.0 --out out {flags}"
        ),
        code,
    );
    user.rehearsal()
}

#[test]
fn what_the_new_crds_refuse_is_rejected_with_its_line() {
    let found = upgrade("", 1);
    assert_eq!(
        columns(&found["rejected"], &["object", "origin"]),
        json!([["NodePool/heavy", "cluster.yaml, line 3"]])
    );
    assert!(found["rejected"][0]["reason"].as_str().unwrap().contains("self <= 100"));
    assert_eq!((&found["drifted"], &found["already"]["rejected"]), (&json!([]), &json!([])));
}

#[test]
fn crds_that_are_kept_refuse_nothing_new() {
    let found = upgrade("--keep-crds", 0);
    assert_eq!((&found["rejected"], &found["new_actions"]), (&json!([]), &json!([])));
}
