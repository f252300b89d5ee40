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

#[test]
fn filters_and_profiles_narrow_the_list_and_a_mistyped_one_is_refused() {
    let run = |line: &str| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_plumbline"));
        let output = command.arg("list").args(line.split(' ')).output().unwrap();
        (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
    };
    let (_, drift) = run("drift");
    assert!(drift.contains("drift::empty_node") && drift.contains("drift-is-acted-on"));
    assert!(!drift.contains("join::one_node") && !drift.contains("  nothing-leaks"), "{drift}");
    assert!(run("scale::").1.contains("scale::thousand_nodes"));
    assert!(run("nothing-leaks").1.starts_with("Invariants\n  nothing-leaks"));
    let (_, smoke) = run("--profile smoke");
    assert!(smoke.lines().count() > 2 && smoke.lines().skip(1).all(|line| line.contains("smoke")));
    let (code, said) = run("drift join::one_nod3");
    assert!(code == Some(2) && said.contains("the closest is join::one_node"), "{said}");
}
