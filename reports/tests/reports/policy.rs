use std::path::Path;

use plumbline_reports::gate::Policy;

#[test]
fn each_mistake_in_a_policy_gets_its_place_and_cure() {
    let mistakes = [
        "limit: []",
        "limits:\n  - phase: lunch\n    max: 5s",
        "limits:\n  - phase: launch\n    max: 5",
        "limits:\n  - phase: launch\n    percentile: 900\n    max: 5s",
        "regression:\n  tolerance: 0.15",
        "outcomes: warning",
        "waivers:\n  - scenario: a::b\n    expires: 2027-01-01",
        "waivers:\n  - scenario: a::b\n    reason: \" \"\n    expires: 2027-01-01",
        "waivers:\n  - scenario: a::b\n    reason: known",
        "waivers:\n  - scenario: a::b\n    reason: known\n    expires: 2027-02-30",
        "waivers:\n  - reason: known\n    expires: 2027-01-01",
        "waivers:\n  - invariant: nothing-leeks\n    reason: known\n    expires: 2027-01-01",
        "version: 2\nnew: key",
    ];
    let error =
        |text| plumbline_settings::parse::<Policy>(text, "policy.yaml").unwrap_err().to_string();
    insta::assert_snapshot!(mistakes.map(error).join("\n"));
}

#[test]
fn the_example_policy_reads_also_with_its_waiver() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("policies/release.yaml");
    Policy::read(&path).unwrap();
    let text = std::fs::read_to_string(path).unwrap();
    let waiver = text[text.find("# waivers:").unwrap()..].replace("# ", "");
    plumbline_settings::parse::<Policy>(&waiver, "waiver").unwrap();
}

#[test]
fn a_policy_with_no_key_is_refused() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let read = |text| std::fs::write(&file, text).map(|()| Policy::read(file.path())).unwrap();
    for text in ["", "\u{feff}\r\n", "# require:\n", "---\n", "{}", "null"] {
        assert!(read(text).unwrap_err().to_string().contains("the policy is empty"), "{text:?}");
    }
    read("version: 1").unwrap();
}
