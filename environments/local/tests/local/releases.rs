use std::{collections::BTreeMap, fs, os::unix::fs::PermissionsExt, path::Path};

use anyhow::Result;
use plumbline_history::Version;
use plumbline_local::{AutoscalerChoice, Local, Options, Provider, Release};
use plumbline_world::{Capability, ControllerSettings, Environment};

use crate::fixture::{Fixture, quiet, release_folder, running};

fn announcing(version: &str) -> String {
    format!(
        r#"echo '{{"message":"discovered karpenter version","version":"{version}"}}'; sleep 600"#
    )
}

#[track_caller]
fn assert_refused<T>(outcome: Result<T>, words: &str) {
    let message = format!("{:#}", outcome.err().expect("it was accepted"));
    assert!(message.contains(words), "{message}");
}

pub async fn the_version_comes_from_the_file_and_else_from_the_controller() -> Result<()> {
    let told = release_folder(&announcing("1.2.3"), Some("v1.14.0\n"))?;
    assert_eq!(Release::open(told.path())?.version(), Version::new(1, 14, 0));
    let asked = release_folder(&announcing("1.2.3"), None)?;
    assert_eq!(Release::open(asked.path())?.version(), Version::new(1, 2, 3));
    for script in [&announcing("unspecified"), "exit 1"] {
        assert_refused(
            Release::open(release_folder(script, None)?.path()),
            "write it, like v1.14.0, into",
        );
    }
    Ok(())
}

pub async fn a_controller_anywhere_in_a_checkout_takes_its_crds_and_its_version() -> Result<()> {
    let checkout = release_folder(&announcing("unspecified"), Some("v1.13.2"))?;
    let at = |path| checkout.path().join(path);
    fs::create_dir_all(at("pkg/apis"))?;
    fs::rename(at("crds"), at("pkg/apis/crds"))?;
    fs::write(at("pkg/apis/crds/doc.go"), "package crds")?;
    fs::create_dir_all(at("bin/linux"))?;
    for copy in ["karpenter-linux-amd64", "bin/linux/controller"] {
        fs::copy(at("controller"), at(copy))?;
    }
    for path in
        [".", "controller", "karpenter-linux-amd64", "bin/linux", "bin/../bin/linux/controller"]
    {
        let release = Release::open(at(path))?;
        assert_eq!(release.version(), Version::new(1, 13, 2), "{path}");
        Local::new(running(release)).up(&quiet()).await?;
    }
    assert_refused(Release::open(at("VERSION")), "is not executable");
    assert_refused(Release::open(at("bin")), "there is no file");
    fs::remove_dir_all(at("pkg"))?;
    assert_refused(Release::open(at("bin/linux/controller")), "inside its checkout");
    Ok(())
}

pub async fn a_faulty_folder_is_refused_with_the_cure() -> Result<()> {
    type Mutation = fn(&Path) -> std::io::Result<()>;
    let mutations: [(Mutation, &str); 8] = [
        (|folder| fs::remove_dir_all(folder), "is not a folder"),
        (|folder| fs::remove_file(folder.join("controller")), "there is no file"),
        (
            |folder| {
                fs::set_permissions(folder.join("controller"), PermissionsExt::from_mode(0o644))
            },
            "chmod +x",
        ),
        (|folder| fs::remove_dir_all(folder.join("crds")), "there is no YAML file"),
        (|folder| fs::write(folder.join("VERSION"), "latest"), "write one like v1.14.0"),
        (|folder| fs::write(folder.join("crds/x.yaml"), "a: [\n"), "x.yaml as a CRD"),
        (|folder| fs::write(folder.join("crds/x.yaml"), "- kind: Pod"), "something other than"),
        (|folder| fs::write(folder.join("crds/all.yaml"), "# empty"), "does not define nodepools"),
    ];
    for (mutate, words) in mutations {
        let folder = release_folder("", Some("v1.14.0"))?;
        mutate(folder.path())?;
        let up = async { Local::new(running(Release::open(folder.path())?)).up(&quiet()).await };
        assert_refused(up.await, words);
    }
    Ok(())
}

pub async fn options_that_cannot_work_are_refused_before_anything_starts() -> Result<()> {
    let with = |name: &str| Options {
        controller_env: vec![(name.into(), "x".into())],
        ..Options::default()
    };
    let defect = AutoscalerChoice::Reference { defect: Some("none-such".into()) };
    let older = Release::at("older".into(), Version::new(1, 0, 0));
    let provider =
        Provider::Other { node_class: serde_json::Value::Null, instance_types: Vec::new() };
    for (options, words) in [
        (with("AWS_ENDPOINT_URL_EC2"), "remove AWS_ENDPOINT_URL_EC2"),
        (with("no_proxy"), "remove no_proxy"),
        (with("KUBECONFIG"), "remove KUBECONFIG"),
        (with("A=B"), "cannot be given"),
        (Options { autoscaler: defect, ..Options::default() }, "choose from"),
        (Options { upgrade_from: Some(older), ..Options::default() }, "needs --karpenter"),
        (Options { provider, ..Options::default() }, "knows only AWS"),
    ] {
        assert_refused(Local::new(options).up(&quiet()).await, words);
    }
    Ok(())
}

pub async fn only_a_release_has_every_capability() -> Result<()> {
    use Capability::*;
    let capabilities = |options: Options| Local::new(options).description().capabilities.clone();
    let release = Release::at("release".into(), Version::new(1, 14, 0));
    let upgrading = Options { upgrade_from: Some(release.clone()), ..running(release.clone()) };
    let lacking = &capabilities(upgrading) - &capabilities(Options::default());
    assert_eq!(lacking, [Upgrade, FullKarpenter].into());
    let provider =
        Provider::Other { node_class: serde_json::Value::Null, instance_types: Vec::new() };
    let other = capabilities(Options { provider, ..running(release) });
    assert_eq!(
        other,
        [NoVolumeDriver, ApiProxy, OwnController, WholeCluster, FullKarpenter].into()
    );
    Ok(())
}

pub async fn a_controller_that_fails_to_start_shows_its_log_and_saw_only_our_variables()
-> Result<()> {
    let release = release_folder(r#"env > "$REPORT"; echo out of order; exit 3"#, Some("v1.14.0"))?;
    let report = release.path().join("variables");
    let controller_env = vec![
        ("REPORT".into(), report.display().to_string()),
        ("FEATURE_GATES".into(), "A=true".into()),
        ("BATCH_IDLE_DURATION".into(), "5s".into()),
    ];
    let settings = ControllerSettings {
        feature_gates: &["B"],
        variables: &[("BATCH_IDLE_DURATION", "2s")],
        interruption_queue: false,
        ..ControllerSettings::DEFAULT
    };
    let options = Options { controller_env, ..running(Release::open(release.path())?) };
    let failure = Fixture::open(options, settings).await.err().expect("it started").to_string();
    assert!(failure.contains("exit status: 3") && failure.ends_with("out of order"), "{failure}");

    let report = fs::read_to_string(report)?;
    let seen: BTreeMap<_, _> = report.lines().filter_map(|line| line.split_once('=')).collect();
    assert_eq!(seen["FEATURE_GATES"], "A=true,B=true");
    assert_eq!(seen["BATCH_IDLE_DURATION"], "2s");
    assert_eq!(seen["AWS_EC2_METADATA_DISABLED"], "true");
    assert!(seen["HTTPS_PROXY"].starts_with("http://127.0.0.1:"));
    assert!(!Path::new(seen["KUBECONFIG"]).exists(), "the temporary folder is left");
    for name in ["INTERRUPTION_QUEUE", "HOME", "CARGO_MANIFEST_DIR"] {
        assert!(!seen.contains_key(name), "{name}");
    }
    Ok(())
}
