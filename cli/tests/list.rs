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
fn the_catalogue_page_is_what_the_code_lists() {
    let page =
        std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/catalogue.md"))
            .unwrap();
    assert!(
        page == list("markdown"),
        "run `cargo run -q -- list --format markdown > docs/catalogue.md`"
    );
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
