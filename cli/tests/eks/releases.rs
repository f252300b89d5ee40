//! Which Kubernetes and which image a run gets, with a chart that passes for Karpenter's.

use std::fs;

use plumbline_history::{Event, Script};
use serde_json::{Value, json};

use crate::{
    account::{TestAccount, assert_says},
    runs::events,
};

/// The controller logs this variable's value as its version.
pub const LOGGED_VERSION: &str = "LOGGED_VERSION";

fn as_karpenter(it: &TestAccount, image: &str) {
    write_chart(it, "chart", "1.9.0", image);
}

fn write_chart(it: &TestAccount, name: &str, version: &str, image: &str) {
    let folder = it.path(name);
    plumbline_loopback_aws::write_chart(&folder).unwrap();
    let chart =
        json!({"apiVersion": "v2", "name": "karpenter", "version": "0.1.0", "appVersion": version});
    fs::write(folder.join("Chart.yaml"), chart.to_string()).unwrap();
    let template = folder.join("templates/controller.yaml");
    let text = fs::read_to_string(&template).unwrap();
    fs::write(template, text.replace("plumbline.invalid/reference", image)).unwrap();
}

pub async fn the_version_is_one_that_eks_and_the_release_support(it: TestAccount) {
    as_karpenter(&it, "plumbline.invalid/controller:dev");
    for (kubernetes, release, chosen) in [
        ("newest", "1.15.0", "1.37 in standard"),
        ("newest", "1.14.0", "1.36 in standard"),
        ("oldest", "1.14.0", "1.35 in standard"),
        ("oldest", "1.8.0", "1.34 in extended"),
    ] {
        it.configure(json!({"kubernetes": kubernetes}));
        assert_says(&it.expect(0, &format!("up --dry-run --karpenter {release}")).await, &[chosen]);
    }
    assert_says(&it.expect(2, "up --karpenter 1.0.3").await, &["supports none"]);
    it.configure(json!({"kubernetes": "1.36"}));
    assert_says(&it.expect(2, "up").await, &["v1.9.0 does not support Kubernetes 1.36"]);
    it.expect(0, "down").await;
    it.assert_only_bystanders_remain();
}

pub async fn another_image_or_version_than_was_asked_for_stops_the_run(it: TestAccount) {
    as_karpenter(&it, "plumbline.invalid/controller:1.13.0");
    let output = it.expect(2, "up --karpenter 1.14.0").await;
    assert_says(&output, &["controller:1.13.0, which is not Karpenter v1.14.0"]);
    assert!(it.aws.calls().is_empty());

    as_karpenter(&it, "plumbline.invalid/controller:dev");
    let image = format!("plumbline.invalid/controller:dev@sha256:{:064}", 0);
    let logging =
        |version| format!("--karpenter 1.14.0 --controller-env {LOGGED_VERSION}={version}");
    let run = format!("run join::one_node --keep --out out {}", logging("1.14.0-2-gabc"));
    assert_says(&it.expect(0, &run).await, &[&format!("v1.14.0 runs from the image {image}")]);
    let step = Event::Script(Script::Step(format!("test the image {image}")));
    assert!(events(&it, "join::one_node").contains(&step));
    let report: Value =
        serde_json::from_slice(&fs::read(it.path("out/report.json")).unwrap()).unwrap();
    assert_eq!(report["setup"]["image"], image);
    assert_eq!(report["setup"]["autoscaler"], "Karpenter v1.14.0");

    assert_says(&it.expect(2, "up --karpenter 1.5.0").await, &["not support Kubernetes 1.34"]);
    let output = it.expect(2, &format!("up {}", logging("1.13.0-2-gabc"))).await;
    assert_says(&output, &["logs that it is Karpenter v1.13.0, and the run is for v1.14.0"]);
    it.expect(0, "down").await;
    it.assert_only_bystanders_remain();
}

pub async fn the_controller_is_upgraded_killed_and_left_as_it_was_installed(it: TestAccount) {
    as_karpenter(&it, "plumbline.invalid/controller:1.9.0");
    write_chart(&it, "older", "1.8.0", "plumbline.invalid/controller:1.8.0");
    let scenarios = "upgrade::live_fleet collection::registered_without_node";
    let output = it.expect(0, &format!("run {scenarios} --upgrade-from older --out out")).await;
    assert_says(&output, &["2 to run", "1.34 in extended"]);

    let images = |scenario| {
        let steps = events(&it, scenario).into_iter().filter_map(|event| match event {
            Event::Script(Script::Step(step)) => {
                Some(step.split_once("controller:")?.1[..5].to_owned())
            }
            _ => None,
        });
        Vec::from_iter(steps)
    };
    assert_eq!(images("upgrade::live_fleet"), ["1.8.0", "1.9.0"]);
    assert_eq!(images("collection::registered_without_node"), ["1.9.0"]);
    it.assert_only_bystanders_remain();
}
