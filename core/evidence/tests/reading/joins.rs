//! Claims that get no Node.

use crate::{judged::*, *};

const CLAIM: &str = "web-x7k2p";

fn launch() -> String {
    about(CLAIM, 0, "launched nodeclaim", "")
}

fn interruption(second: i64, kind: &str) -> String {
    let message = "initiating delete from interruption message";
    about(CLAIM, second, message, &format!(r#","messageKind":"{kind}""#))
}

fn class(spec: &str) -> String {
    format!(
        "---\napiVersion: karpenter.k8s.aws/v1\nkind: EC2NodeClass\nmetadata:\n  name: private\nspec:\n{spec}\n"
    )
}

#[test]
fn an_instance_that_ends_before_its_node_exists_did_not_join() {
    let collected = "garbage collecting nodeclaim with no cloudprovider representation";
    for end in [
        interruption(1, "instance_terminated"),
        interruption(1, "instance_stopped"),
        about(CLAIM, 1, collected, ""),
    ] {
        judged(&(launch() + &end + &about(CLAIM, 4, "deleted nodeclaim", "")))
            .breaks("instance-joins")
            .says("was stopped or terminated 1s after its launch")
            .says("KMS key")
            .says("plumbline diagnose --node-class");
    }
}

#[test]
fn the_same_goes_for_a_machine() {
    let machine = format!(r#","machine":"{CLAIM}","provider-id":"aws:///eu-west-1a/{INSTANCE}""#);
    let message = "initiating delete for machine from interruption message";
    let log = line(V0_30, 0, "launched machine", &machine)
        + &line(V0_30, 1, message, &format!(r#"{machine},"messageKind":"StateChangeKind""#))
        + &line(V0_30, 2, "deleted machine", &format!(r#"{machine},"node":"""#));
    judged(&log).breaks("instance-joins");
}

#[test]
fn without_the_claims_end_only_a_whole_log_proves_it() {
    let log = launch() + &interruption(1, "instance_terminated");
    judged(&log).is(Inconclusive).says("1s after its launch");
    judged(&(line(V1_4, 0, "found provisionable pod(s)", "") + &log)).breaks("instance-joins");
}

#[test]
fn a_spot_warning_or_a_node_excuses_it() {
    let end = interruption(61, "instance_terminated") + &about(CLAIM, 70, "deleted nodeclaim", "");
    let warned = judged(&(launch() + &interruption(9, "spot_interrupted") + &end));
    assert_eq!(warned.is(Held).judgement.not_shown[0].invariant, "instance-joins");
    let node = format!(r#","Node":{{"name":"{NODE}"}}}}"#) + "\n";
    judged(&(launch() + &end.replace("}\n", &node))).is(Held);
}

#[test]
fn a_listing_shows_an_instance_that_died_at_its_launch() {
    let listing = |code: &str| {
        let instance = serde_json::json!({
            "InstanceId": INSTANCE, "LaunchTime": at(0), "State": { "Name": "terminated" },
            "StateReason": { "Code": code },
        });
        format!("{}{instance}\n", waiting_claim())
    };
    judged(&listing("Client.InvalidKMSKey.InvalidState"))
        .breaks("instance-joins")
        .says("The cause: ");
    judged_at(&listing("Client.UserInitiatedShutdown"), 40).breaks("instance-joins");
    // It may have joined after the claim was dumped.
    judged(&listing("Client.UserInitiatedShutdown")).is(Inconclusive);
    judged_at(&listing("Server.SpotInstanceTermination"), 40).is(Inconclusive);
}

#[test]
fn a_log_that_ends_after_a_launch_gets_the_usual_causes_and_the_command() {
    judged(&launch())
        .is(Inconclusive)
        .says("the log ends with no Node")
        .says("aws-auth")
        .says("amiFamily")
        .says("security group")
        .says("`plumbline diagnose web-x7k2p`");
    judged(&launch().replace(CLAIM, "a;reboot-x7k2p")).says("`plumbline diagnose NODECLAIM`");
    judged(
        &launch().replace(&format!("aws:///eu-west-1a/{INSTANCE}"), "azure:///vms/aks-web-x7k2p"),
    )
    .never_says("aws-auth");
}

#[test]
fn a_node_class_narrows_the_causes() {
    let al2023 = "amazon-eks-node-al2023-x86_64-standard-1.31-v20250501";
    let pinned = "  amiFamily: AL2\n  amiSelectorTerms:\n  - id: ami-0aaa";
    let ssm = "/aws/service/eks/optimized-ami/1.31/amazon-linux-2/recommended/image_id";
    for (spec, said, unsaid) in [
        (
            format!("{pinned}\nstatus:\n  amis:\n  - {{id: ami-0aaa, name: {al2023}}}"),
            "Set `amiFamily: AL2023`",
            "aws-auth",
        ),
        (
            format!("  amiFamily: AL2\n  amiSelectorTerms:\n  - name: {al2023}"),
            "the AL2023 image",
            "aws-auth",
        ),
        (
            format!("  amiFamily: AL2023\n  amiSelectorTerms:\n  - ssmParameter: {ssm}"),
            "the AL2 image",
            "aws-auth",
        ),
        (pinned.into(), "ami-0aaa, which private selects under `amiFamily: AL2`", "likely"),
        ("  amiFamily: Custom".into(), "no userData", "aws-auth"),
        (
            "  amiFamily: AL2023\n  amiSelectorTerms:\n  - name: al2023-ami-2023*".into(),
            "no kubelet",
            "aws-auth",
        ),
        (
            "  amiSelectorTerms:\n  - alias: al2023@latest\n  userData: hunter2".into(),
            "own userData",
            "amiFamily",
        ),
    ] {
        judged(&(launch() + &class(&spec))).says(said).never_says(unsaid).never_says("hunter2");
        judged_at(&(waiting_claim() + &class(&spec)), 1000).breaks("instance-joins").says(said);
    }
    let described = format!(
        "Name: private\nKind: EC2NodeClass\nSpec:\n  Ami Family: AL2\n  Ami Selector Terms:\n    Id: ami-0aaa\n\
         Status:\n  Amis:\n    Id: ami-0aaa\n    Name: {al2023}\n"
    );
    judged(&(launch() + &described)).says("Set `amiFamily: AL2023`");
    let another = class("  amiFamily: Custom").replace("private", "public");
    judged(&(waiting_claim() + &another)).never_says("Custom");
}

#[test]
fn a_claim_of_the_same_pool_that_joined_later_clears_the_role() {
    judged(&(launch() + &healthy_join("web-m4q9d", 5)))
        .says("web-m4q9d of the same pool")
        .never_says("aws-auth");
    judged(&(healthy_join("web-m4q9d", -600) + &launch())).says("aws-auth");
    judged(&(launch() + &healthy_join("batch-m4q9d", 5))).says("aws-auth");
}

#[test]
fn one_observation_gives_no_duration() {
    let untimed = each_line(&sample(SPOT), |line| line.replace(r#""time":"#, r#""removed":"#));
    let event = "Normal DisruptionBlocked 2m karpenter Nodeclaim does not have an associated node";
    let drain = "2m Warning FailedDraining node/a-1 Failed to drain node, 2 pods are waiting";
    for text in [&launch(), &waiting_claim(), &sample(DELETING_CLAIM), &untimed, event, drain] {
        judged(text).never_says(" 0s");
    }
}
