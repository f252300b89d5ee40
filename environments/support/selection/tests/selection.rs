use std::{fs, os::unix::fs::PermissionsExt, time::Duration};

use anyhow::Result;
use clap::{Args, FromArgMatches};
use plumbline_history::{Autoscaler, Version};
use plumbline_selection::Selection;
use plumbline_world::{Capability, ControllerSettings, Description};

/// Blind to the variables of whoever runs the tests.
fn parse(flags: &str) -> Result<Selection> {
    let command = Selection::augment_args(clap::Command::new("test").no_binary_name(true));
    let command = command.mut_args(|argument| argument.env(None));
    Ok(Selection::from_arg_matches(&command.try_get_matches_from(flags.split_whitespace())?)?)
}

fn describe(flags: &str) -> Result<Description, String> {
    let environment = parse(flags).and_then(|selection| selection.open());
    environment.map(|it| it.description().clone()).map_err(|error| format!("{error:#}"))
}

fn describe_file(text: &str, flags: &str) -> Result<Description, String> {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("mine.yaml");
    fs::write(&file, text).unwrap();
    describe(&format!("--env {} {flags}", file.display()))
}

#[test]
fn the_default_is_the_reference_on_local() {
    let description = describe("").unwrap();
    assert_eq!(description.info.name, "local");
    assert_eq!(description.autoscaler, Autoscaler::Reference { defect: None });
}

#[test]
fn every_built_in_environment_describes_a_release_without_reaching_it() {
    for name in ["local", "local-eks", "kind", "eks", "existing"] {
        let description = describe(&format!("--env {name} --karpenter 1.14.0")).unwrap();
        assert_eq!(description.info.name, name);
        let version = Some(Version::new(1, 14, 0));
        assert_eq!(description.autoscaler, Autoscaler::Karpenter { version });
        assert!(description.capabilities.contains(&Capability::FullKarpenter));
    }
}

#[test]
fn kind_offers_less_for_a_pod_than_for_a_process_and_less_on_anothers_cluster() {
    let has = |flags, capability| describe(flags).unwrap().capabilities.contains(&capability);
    assert!(has("--env kind", Capability::OwnController));
    assert!(!has("--env kind --karpenter 1.14.0", Capability::OwnController));
    assert!(has("--env kind", Capability::WholeCluster));
    assert!(!has("--env kind --allow-existing-cluster", Capability::WholeCluster));
}

#[test]
fn a_file_gives_its_name_and_deadlines_and_the_wait_stays_ahead_of_them() {
    for section in ["local", "local-eks", "kind", "eks", "existing"] {
        let text = format!("version: 1\nname: slow\ndeadlines: {{join: 1h}}\n{section}: {{}}");
        let Description { info, deadlines, .. } = describe_file(&text, "").unwrap();
        assert_eq!((&*info.name, deadlines.limits.join.as_secs()), ("slow", 3600));
        assert!(deadlines.wait > Duration::from_secs(3600), "{section}");
    }
}

#[test]
fn another_providers_node_class_takes_the_aws_scenarios_away() {
    let text = "local: {node_class: {apiVersion: a.test/v1, kind: AClass}}\ncontroller_env: {A: 1, B: true}";
    let description = describe_file(text, "--karpenter 1.14.0").unwrap();
    assert!(!description.capabilities.contains(&Capability::Aws));
}

#[test]
fn a_mistake_in_a_file_is_named_with_the_file_and_the_cure() {
    for (text, hint) in [
        ("", "exactly one of"),
        ("local: {}\nkind: {}", "exactly one of"),
        ("version: 2\nlocal: {}", "upgrade Plumbline"),
        ("kind:\n  clustre: a", "did you mean `cluster`"),
        ("kind: {cluster: ../a}", "lower-case letters"),
        ("name: My Cluster\nlocal: {}", "lower-case letters"),
        ("deadlines: {join: 30}\nlocal: {}", "30s"),
        ("deadlines: {join: 0s}\nlocal: {}", "between 1s and"),
        ("deadlines: {wait: 1m}\nlocal: {}", "longer than the longest limit"),
        ("local-eks: {boot: {min: 2m, max: 1m}}", "`max` is between `min` and"),
        ("local-eks: {kubernetes: 1.12}", "write one of 1.34, 1.33"),
        ("local: {kubernetes: 1.3}", "write one of 1.34, 1.33"),
        ("existing: {cpu_limit: 0}", "cpu_limit"),
        ("local: {node_class: {kind: AClass}}", "apiVersion"),
        (
            "local: {node_class: {apiVersion: a, kind: EC2NodeClass, spec: {amiSelectorTerms: [{id: a}]}}}",
            "write an alias",
        ),
        ("controller_env: {A B: c}\nlocal: {}", "letters, digits and _"),
    ] {
        let error = describe_file(text, "").unwrap_err();
        assert!(error.contains("mine.yaml") && error.contains(hint), "{text}: {error}");
    }
}

#[test]
fn flags_that_cannot_work_are_refused_with_the_cure() {
    let defect = plumbline_reference::DEFECTS[0].name;
    for (flags, hint) in [
        ("--env knid", "did you mean `kind`"),
        ("--env missing.yaml", "cannot read missing.yaml"),
        ("--defect nothing", defect),
        (&format!("--defect {defect} --karpenter 1.14.0"), "only in the reference"),
        (&format!("--defect {defect} --env existing"), "runs as a process"),
        ("--upgrade-from 1.0.4", "needs --karpenter"),
        ("--env kind --karpenter 1.14.0 --upgrade-from 1.0.4", "runs as a process"),
        ("--env eks --karpenter 1.14.0 --upgrade-from reference", "a version or a chart's folder"),
        ("--karpenter src", "executable `controller`"),
        ("--karpenter 1.14.0 --mirror karpenter", "not a registry path"),
        ("--env existing --karpenter src", "state its version"),
        ("--env existing --controller-env A=b", "cannot set its variables"),
        ("--context prod", "is for `existing`"),
        ("--controller-env LOG_LEVEL", "KEY=VALUE"),
        ("--jobs 0", "--jobs"),
    ] {
        let error = describe(flags).unwrap_err();
        assert!(error.contains(hint), "{flags}: {error}");
    }
}

#[test]
fn the_rerun_flags_select_the_same_environment() {
    let flags = "--env kind --karpenter v1.14.0 --upgrade-from src --mirror a.test/k \
                 --controller-env FEATURE_GATES=A=true,B=false --allow-existing-cluster";
    assert_eq!(parse(flags).unwrap().rerun_flags().join(" "), flags);
}

#[test]
fn the_rerun_flags_hold_no_credential() {
    for flags in [
        "--controller-env AWS_SECRET_ACCESS_KEY=hunter2",
        "--controller-env HTTPS_PROXY=http://me:hunter2@a.test",
        "--controller-env DB_PASS=hunter2",
        "--controller-env WEBHOOK=https://a.test/hunter2",
        "--controller-env CLUSTER_ENDPOINT=https://me:hunter2@a.test",
        "--mirror me:hunter2@a.test/k",
    ] {
        assert!(!parse(flags).unwrap().rerun_flags().concat().contains("hunter2"), "{flags}");
    }
}

#[test]
fn a_mistyped_variable_is_not_repeated() {
    for flags in ["--controller-env DB-PASS=hunter2", "--controller-env hunter2"] {
        let error = describe(flags).unwrap_err();
        assert!(error.contains("--controller-env") && !error.contains("hunter2"), "{error}");
    }
}

#[test]
fn the_controllers_settings_are_known_only_where_it_is_a_process() {
    let scenario = ControllerSettings {
        feature_gates: &["NodeRepair"],
        variables: &[("BATCH_IDLE_DURATION", "2s")],
        ..ControllerSettings::DEFAULT
    };
    let config = |flags: &str| parse(flags).unwrap().open().unwrap().controller_config(&scenario);
    let given = "--controller-env FEATURE_GATES=NodeRepair=false,A=1,B=False, \
                 --controller-env BATCH_IDLE_DURATION=5s --controller-env LOG_LEVEL=info \
                 --controller-env DB_PASS=hunter2";
    for name in ["local", "kind"] {
        let config = config(&format!("--env {name} {given}")).unwrap();
        let gates = [("A", true), ("B", false), ("NodeRepair", true)];
        assert_eq!(config.feature_gates, gates.map(|(gate, on)| (gate.to_owned(), on)).into());
        assert_eq!(config.settings["BATCH_IDLE_DURATION"], "2s");
        assert_eq!(config.settings["LOG_LEVEL"], "info");
        assert!(config.settings.contains_key("INTERRUPTION_QUEUE"));
        assert!(!config.settings.contains_key("DB_PASS"));
    }
    assert_eq!(config("--controller-env FEATURE_GATES=NodeOverlay"), None);
    for name in ["kind", "eks", "existing"] {
        assert_eq!(config(&format!("--env {name} --karpenter 1.14.0")), None, "{name}");
    }
}

#[test]
fn a_release_has_its_default_gates_and_a_script_may_have_any() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("crds")).unwrap();
    fs::write(folder.path().join("crds/a.yaml"), "").unwrap();
    let gates = |version: &str, program: &str| {
        let controller = folder.path().join("controller");
        fs::write(folder.path().join("VERSION"), version).unwrap();
        fs::write(&controller, program).unwrap();
        fs::set_permissions(controller, fs::Permissions::from_mode(0o755)).unwrap();
        let selection = parse(&format!("--karpenter {}", folder.path().display())).unwrap();
        let config = selection.open().unwrap().controller_config(&ControllerSettings::DEFAULT);
        config.map(|it| Vec::from_iter(it.feature_gates))
    };
    assert_eq!(gates("v1.5.0", "\x7fELF"), Some(vec![]));
    assert_eq!(gates("v1.6.0", "\x7fELF"), Some(vec![("ReservedCapacity".into(), true)]));
    assert_eq!(gates("v1.6.0", "#!/bin/sh"), None);
}

#[test]
fn a_kubernetes_version_may_be_written_as_a_number_that_ends_in_zero() {
    for version in ["1.30", "'1.30'", "v1.33.4", "oldest"] {
        describe_file(&format!("local: {{kubernetes: {version}}}"), "").unwrap();
    }
}
