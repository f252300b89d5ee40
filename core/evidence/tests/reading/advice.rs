//! What `check` asks for next.

use crate::{judged::*, *};

const GET_CLAIMS: &str = "kubectl get nodeclaims -o yaml";

#[test]
fn it_does_not_ask_for_the_manifest_that_it_was_given() {
    judged_at(&waiting_claim(), 60).says("add the log from").never_says(GET_CLAIMS);
    let launch = about("web-x7k2p", 0, "launched nodeclaim", "");
    judged_at(&(launch.clone() + &waiting_claim()), 60).says("a later log").never_says(GET_CLAIMS);
    judged_at(&sample(DELETING_CLAIM), 0).never_says(GET_CLAIMS);
    let listing = serde_json::json!({
        "InstanceId": "i-0123456789abcdef0", "State": { "Name": "running" },
        "Tags": [
            { "Key": "karpenter.sh/nodepool", "Value": "web" },
            { "Key": "karpenter.k8s.aws/ec2nodeclass", "Value": "private" },
            { "Key": "kubernetes.io/cluster/a", "Value": "owned" },
            { "Key": "eks:eks-cluster-name", "Value": "a" },
        ],
    });
    judged_at(&format!("{}{listing}", waiting_claim()), 60).says("leaked").never_says(GET_CLAIMS);
    judged(&launch).says(GET_CLAIMS);
    judged("NAME TYPE NODE READY AGE\nweb-x7k2p m5.large Unknown 1m").says(GET_CLAIMS);
}

#[test]
fn it_asks_for_the_objects_that_the_release_has() {
    let machines = sample("log-ends-84s-after-launch-v0.30/input.log");
    for text in [machines.replace(V0_30, "0000000"), machines, line(V0_30, 0, "routine", "")] {
        judged(&text)
            .says("kubectl get machines -o yaml")
            .says("-n karpenter")
            .never_says("nodeclaims");
    }
    judged(&line(V0_23, 0, "routine", "")).says("kubectl get nodes -o yaml");
    judged(&line(V1_4, 0, "routine", "")).says(GET_CLAIMS).says("-n kube-system");
}

#[test]
fn a_log_without_times_is_not_sent_to_the_flag_that_dates_dumps() {
    let log = about("web-x7k2p", 0, "launched nodeclaim", "").replace("time", "removed");
    judged(&log).says("no times").never_says("--at");
}

#[test]
fn a_log_and_a_deployment_of_different_releases_are_noted() {
    for form in [
        "apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: k\nspec:\n  template:\n    spec:\n      containers:\n      - image: IMAGE\n",
        "Name:  karpenter\nNamespace:  kube-system\nPod Template:\n  Containers:\n    Image:  IMAGE\n",
        "karpenter   2/2   2   2   9d   controller   IMAGE   app=karpenter\n",
    ] {
        let notes = |tag: &str| {
            let deployment =
                form.replace("IMAGE", &format!("mirror.example/karpenter/controller:{tag}"));
            judged(&(healthy_join("web-m4q9d", 0) + &deployment)).summary.notes.concat()
        };
        let note = notes("1.6.2@sha256:6f2d");
        assert!(
            note.contains("comes from v1.4.0") && note.contains("names v1.6.2"),
            "{form}: {note}"
        );
        assert_eq!(notes("1.4.0"), "");
    }
}
