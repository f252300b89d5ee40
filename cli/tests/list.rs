use std::process::Command;

use serde_json::Value;

fn list(format: &str) -> String {
    let output = Command::new(env!("CARGO_BIN_EXE_plumbline"))
        .args(["list", "--format", format])
        .output()
        .unwrap();
    assert!(output.status.success());
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn an_invariant_links_to_where_karpenter_promises_it() {
    assert!(list("markdown").contains("| [`budget-respected`](https://github.com/"));
}

#[test]
fn each_defect_names_a_listed_invariant_and_what_exposes_it() {
    let listing: Value = serde_json::from_str(&list("json")).unwrap();
    let has = |kind: &str, name: &Value| {
        listing[kind].as_array().unwrap().iter().any(|it| it["name"] == *name)
    };
    let defects = listing["defects"].as_array().unwrap();
    assert!(!defects.is_empty());
    for defect in defects {
        assert!(has("invariants", &defect["invariant"]), "{defect}");
        assert!(has("scenarios", &defect["scenario"]) != defect["plan"].is_string(), "{defect}");
    }
}
