//! What commit eb8d26f stored still opens and works, and its flags and variables are still taken.

use std::{collections::BTreeSet, fs, path::Path, process::Command};

use clap::{Args, FromArgMatches};
use plumbline_selection::Selection;
use serde_json::Value;
use tempfile::TempDir;

const STORED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../fixtures/formats/v1");

/// A folder that holds `run/`, `exploration/`, a lone `report.json` and `policy.yaml`.
struct Stored(TempDir);

impl Stored {
    fn new() -> Self {
        let copy = TempDir::new().unwrap();
        let archive = fs::File::open(format!("{STORED}/results.tar.gz")).unwrap();
        tar::Archive::new(flate2::read::GzDecoder::new(archive)).unpack(&copy).unwrap();
        fs::copy(format!("{STORED}/policy.yaml"), copy.path().join("policy.yaml")).unwrap();
        Self(copy)
    }

    /// Runs a command, demands this exit code, and gives its standard output.
    #[track_caller]
    fn run(&self, line: &str, code: i32) -> String {
        let mut command = Command::new(env!("CARGO_BIN_EXE_plumbline"));
        command.args(line.split(' ')).current_dir(&self.0);
        let output = command.output().unwrap();
        let [out, errors] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
        assert_eq!(output.status.code(), Some(code), "{line}:\n{out}{errors}");
        out
    }

    fn json(&self, path: impl AsRef<Path>) -> Value {
        serde_json::from_slice(&fs::read(self.0.path().join(path)).unwrap()).unwrap()
    }
}

/// Fields may be added, and none may go.
#[track_caller]
fn assert_has_the_fields_of(new: &Value, old: &Value, path: &str) {
    match (new, old) {
        (Value::Object(new), Value::Object(old)) => {
            for (key, old) in old {
                let path = format!("{path}.{key}");
                let new = new.get(key).unwrap_or_else(|| panic!("{path} is gone"));
                assert_has_the_fields_of(new, old, &path);
            }
        }
        (Value::Array(new), Value::Array(old)) => {
            if let Some((new, old)) = new.first().zip(old.first()) {
                assert_has_the_fields_of(new, old, path);
            }
        }
        _ => assert_eq!(std::mem::discriminant(new), std::mem::discriminant(old), "{path}"),
    }
}

#[test]
fn a_run_folder_is_judged_and_timed_as_it_was() {
    let stored = Stored::new();
    let before = stored.json("run/report.json");
    stored.run("report run", 0);
    let after = stored.json("run/report.json");
    assert_has_the_fields_of(&after, &before, "report");
    let results = |report: &Value| -> Vec<_> {
        let scenarios = report["scenarios"].as_array().unwrap().iter();
        scenarios.map(|it| ["name", "verdict", "timings"].map(|key| it[key].clone())).collect()
    };
    assert_eq!(results(&after), results(&before));
    assert_eq!(results(&after).len(), 3);

    stored.run("check run", 0);
    stored.run("report --merge run --out merged", 0);
}

#[test]
fn a_lone_report_is_gated_and_compared() {
    let stored = Stored::new();
    assert!(stored.run("gate report.json", 1).contains("deletion-finishes"));
    assert!(stored.run("report report.json run", 0).contains("finalizers::respelled_quantity"));
}

#[test]
fn a_policy_sets_limits_and_waivers() {
    let decision = Stored::new().run("gate run --policy policy.yaml", 1);
    assert!(decision.contains("pending_to_ready") && decision.contains("is slow on purpose"));
}

#[test]
fn an_environment_file_with_every_key_describes_its_environment() {
    for section in ["local", "kind", "eks", "existing"] {
        let command = Selection::augment_args(clap::Command::new("test"));
        let file = format!("{STORED}/environments/{section}.yaml");
        let matches = command.get_matches_from(["test", "--karpenter=1.14.0", "--env", &file]);
        let environment = Selection::from_arg_matches(&matches).unwrap().open().unwrap();
        assert_eq!(environment.description().info.name, format!("stored-{section}"));
        assert_eq!(environment.description().deadlines.wait.as_secs(), 50 * 60);
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore)]
fn an_exploration_resumes_without_trying_a_plan_again() {
    let stored = Stored::new();
    let before = stored.json("exploration/exploration.json");
    let explore = "explore join::one_node --upset kill-after --defect forgetful-restart";
    let summary = stored.run(&format!("{explore} --out exploration"), 1);
    assert!(summary.contains("stray-instance-collected is broken by"), "{summary}");
    assert_eq!(stored.json("exploration/exploration.json"), before);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore)]
fn a_plan_is_replayed() {
    let plan = "exploration/plans/3-stray-instance-collected.yaml";
    let summary = Stored::new().run(&format!("run --plan {plan}"), 0);
    assert!(summary.contains("1 held"), "{summary}");
}

#[test]
fn every_command_keeps_its_flags_and_variables() {
    let stored = Stored::new();
    for line in fs::read_to_string(format!("{STORED}/flags.txt")).unwrap().lines() {
        let (command, released) = line.split_once(':').unwrap();
        let help = stored.run(&format!("{command} --help"), 0);
        let options = help.split("Examples:").next().unwrap();
        let words: BTreeSet<_> = options.split([' ', '\n', ',', '=', ']']).collect();
        for word in released.split_whitespace() {
            assert!(words.contains(word), "`{command}` has lost {word}");
        }
    }
}
