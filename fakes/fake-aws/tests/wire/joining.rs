//! Each problem of the account keeps an instance out, and the API shows the facts behind it.

use base64::prelude::{BASE64_STANDARD, Engine};
use futures::{FutureExt, StreamExt};
use plumbline_fake_aws::{
    Authentication,
    JoinFailure::{self, *},
    Settings,
};
use plumbline_history::InstanceState;
use serde_json::json;

use crate::{
    client::{Aws, settings},
    launch::{AL2, AL2023, BOTTLEROCKET, LaunchSpec, encoded_ca, node_config, usual, variant},
};

const NOT_EKS: &str = "ami-00000000000000021";
const OUTDATED: &str = "ami-00000000000000022";

fn script() -> String {
    let flags = "--apiserver-endpoint 'https://127.0.0.1:6443' --b64-cluster-ca";
    format!("#!/bin/bash\n/etc/eks/bootstrap.sh 'plumbline' {flags} '{}' \\\n", encoded_ca())
}

fn toml() -> String {
    let cluster = "api-server = 'https://127.0.0.1:6443'\ncluster-name = 'plumbline'";
    format!("[settings.kubernetes]\n{cluster}\ncluster-certificate = '{}'\n", encoded_ca())
}

/// Checks that the machine reaches a kubelet only if nothing is expected, and gives its console.
async fn boot(aws: &Aws, spec: LaunchSpec, expected: Option<JoinFailure>) -> String {
    let id = spec.launch(aws).await;
    assert_eq!(aws.fake.join_failure(&id), expected, "{spec:?}");
    let machine = tokio::task::unconstrained(aws.fake.machines().next()).now_or_never();
    assert_eq!(machine.is_some(), expected.is_none(), "{spec:?}");
    let dies = expected == Some(UnusableKey);
    aws.reaches(&id, if dies { InstanceState::Terminated } else { InstanceState::Running }).await;
    assert_eq!(aws.states(&id).contains(&InstanceState::Running), !dies);
    let output = aws.ec2("GetConsoleOutput", &format!("InstanceId={id}&Latest=true")).await;
    String::from_utf8(BASE64_STANDARD.decode(output.all("output").concat()).unwrap()).unwrap()
}

#[tokio::test]
async fn a_role_joins_only_if_the_cluster_accepts_it_as_a_node() {
    let aws = Aws::start().await;
    let healthy = boot(&aws, usual(), None).await;
    for profile in ["spare", "aws-auth"] {
        boot(&aws, LaunchSpec { profile, ..usual() }, None).await;
    }
    let in_aws_auth = ["aws-auth-path", "aws-auth-profile", "aws-auth-groups"];
    for profile in ["unmapped", "other-cluster", "standard-entry"].into_iter().chain(in_aws_auth) {
        assert_eq!(
            boot(&aws, LaunchSpec { profile, ..usual() }, Some(Unauthorised)).await,
            healthy
        );
    }
    boot(&aws, LaunchSpec { profile: "no-policies", ..usual() }, Some(MissingPolicy)).await;
}

#[tokio::test]
async fn join_failures_can_be_switched_off() {
    let aws = Aws::with(Settings { has_obstacles: false, ..settings() }).await;
    boot(&aws, LaunchSpec { profile: "unmapped", ..usual() }, None).await;
}

#[tokio::test]
async fn the_authentication_mode_decides_which_mappings_count() {
    for (authentication, profile) in
        [(Authentication::Api, "aws-auth"), (Authentication::ConfigMap, "spare")]
    {
        let aws = Aws::with(Settings { authentication, ..settings() }).await;
        boot(&aws, usual(), None).await;
        boot(&aws, LaunchSpec { profile, ..usual() }, Some(Unauthorised)).await;
    }
}

#[tokio::test]
async fn an_image_joins_only_with_user_data_in_its_own_format() {
    let aws = Aws::start().await;
    for (image, user_data, expected, said) in [
        (AL2, script(), None, "Started kubelet"),
        (BOTTLEROCKET, toml(), None, "Started kubelet"),
        (AL2023, script(), Some(UnsuitedUserData), "bootstrap.sh has been removed"),
        (AL2023, String::new(), Some(UnsuitedUserData), "could not find NodeConfig"),
        (AL2, node_config(), Some(UnsuitedUserData), "Unhandled unknown content-type"),
        (BOTTLEROCKET, script(), Some(UnsuitedUserData), "Error parsing TOML"),
        (NOT_EKS, script(), Some(NotAnEksImage), "No such file"),
        (OUTDATED, script(), None, "Started kubelet"),
    ] {
        let console = boot(&aws, LaunchSpec { image, user_data, ..usual() }, expected).await;
        assert!(console.contains(said), "{console}");
    }
    let too_new =
        LaunchSpec { image: OUTDATED, user_data: script(), types: &["c6a.large"], ..usual() };
    let console = boot(&aws, too_new, Some(UnknownInstanceType)).await;
    assert!(console.contains("No entry for c6a.large in /etc/eks/eni-max-pods.txt"));
}

#[tokio::test]
async fn another_endpoint_ca_or_name_is_stale_in_every_format() {
    let aws = Aws::start().await;
    let cluster = json!({
        "name": "plumbline",
        "apiServerEndpoint": "https://127.0.0.1:6443",
        "certificateAuthority": encoded_ca(),
    });
    let as_json = json!({"apiVersion": "node.eks.aws/v1alpha1", "spec": {"cluster": cluster}});
    for (image, right) in [
        (AL2023, node_config()),
        (AL2023, as_json.to_string()),
        (AL2, script()),
        (BOTTLEROCKET, toml()),
    ] {
        boot(&aws, LaunchSpec { image, user_data: right.clone(), ..usual() }, None).await;
        for (from, to) in [("6443", "7443"), (&*encoded_ca(), "b2xk"), ("plumbline", "old")] {
            let spec = LaunchSpec { image, user_data: right.replace(from, to), ..usual() };
            boot(&aws, spec, Some(StaleCluster)).await;
        }
    }
    let user_data = node_config().replace("6443", "7443") + "---\n" + &node_config();
    boot(&aws, LaunchSpec { user_data, ..usual() }, None).await;
}

#[tokio::test]
async fn an_instance_needs_a_path_to_ec2_and_to_the_api_server() {
    let aws = Aws::start().await;
    for (subnets, template, expected) in [
        ("spare", "", None),
        ("public", "", None),
        ("public", "NetworkInterface.1.AssociatePublicIpAddress=false", Some(NoRouteOut)),
        ("public-no-ip", "", Some(NoRouteOut)),
        ("public-no-ip", "NetworkInterface.1.AssociatePublicIpAddress=true", None),
        ("isolated", "", Some(NoRouteOut)),
        ("blackhole", "", Some(NoRouteOut)),
        ("stranded-nat", "", Some(NoRouteOut)),
        ("acl-blocks-api", "", Some(ApiServerBlocked)),
        ("acl-blocks-replies", "", Some(BlockedWayOut)),
    ] {
        let console = boot(&aws, LaunchSpec { subnets, template, ..usual() }, expected).await;
        let times_out = matches!(expected, Some(NoRouteOut | BlockedWayOut));
        assert_eq!(console.contains("i/o timeout"), times_out, "{console}");
    }
    boot(&aws, LaunchSpec { group: "spare", ..usual() }, None).await;
    boot(&aws, LaunchSpec { group: "unadmitted", ..usual() }, Some(ApiServerBlocked)).await;
    boot(&aws, LaunchSpec { group: "no-egress", ..usual() }, Some(BlockedWayOut)).await;
}

#[tokio::test]
async fn an_isolated_subnet_works_in_a_vpc_with_endpoints() {
    let vpc_endpoints = ["ec2", "ecr.api", "ecr.dkr", "s3", "sts"].map(String::from).into();
    let aws = Aws::with(Settings { vpc_endpoints, ..settings() }).await;
    boot(&aws, LaunchSpec { subnets: "isolated", ..usual() }, None).await;
    let names = aws.ec2("DescribeVpcEndpoints", "").await.all("serviceName");
    assert_eq!((names.len(), &*names[0]), (5, "com.amazonaws.us-east-1.ec2"));
}

#[tokio::test]
async fn an_unusable_key_ends_the_instance_whether_named_or_the_default() {
    macro_rules! with_key {
        ($alias:literal) => {{
            let template = concat!(
                "BlockDeviceMapping.1.DeviceName=/dev/xvda&BlockDeviceMapping.1.Ebs.KmsKeyId=",
                $alias
            );
            LaunchSpec { template, ..usual() }
        }};
    }
    let default_ebs_key = Some("alias/disabled".into());
    let aws = Aws::with(Settings { default_ebs_key, ..settings() }).await;
    for spec in [usual(), with_key!("alias/forbidden"), with_key!("alias/missing")] {
        assert_eq!(boot(&aws, spec, Some(UnusableKey)).await, "");
    }
    boot(&aws, with_key!("alias/usable"), None).await;
    let reasons = aws.ec2("DescribeInstances", "").await.all("stateReason/code");
    assert_eq!(reasons, ["Client.InvalidKMSKey.InvalidState"; 3]);
    let default = aws.ec2("GetEbsDefaultKmsKeyId", "").await.one("kmsKeyId");
    let key = aws.json("kms", "DescribeKey", json!({"KeyId": default})).await;
    assert_eq!(key["KeyMetadata"]["KeyState"], "Disabled");
}

#[tokio::test]
async fn the_api_shows_routes_and_rules() {
    let aws = Aws::start().await;
    let of_subnet = async |action: &str, name: &str| {
        let subnet = aws.ec2("DescribeSubnets", &variant(name)).await.all("subnetId").remove(0);
        let filter = format!("Filter.1.Name=association.subnet-id&Filter.1.Value.1={subnet}");
        aws.ec2(action, &filter).await
    };
    let states = of_subnet("DescribeRouteTables", "blackhole").await.all("state");
    assert_eq!(states, ["active", "blackhole", "active"]);
    assert!(of_subnet("DescribeRouteTables", "spare").await.all("routeTableId").is_empty());
    let main = "Filter.1.Name=association.main&Filter.1.Value.1=true";
    let nat = aws.ec2("DescribeRouteTables", main).await.one("natGatewayId");
    let nat = aws.ec2("DescribeNatGateways", &format!("NatGatewayId.1={nat}")).await;
    assert_eq!(nat.one("subnetId"), "subnet-00000000000000031");

    let acl = of_subnet("DescribeNetworkAcls", "acl-blocks-api").await;
    assert_eq!((&*acl.all("ruleAction")[0], &*acl.one("portRange/from")), ("deny", "443"));
    let group = "Filter.1.Name=group-id&Filter.1.Value.1=sg-00000000000000004";
    assert_eq!(aws.ec2("DescribeSecurityGroupRules", group).await.all("isEgress"), ["false"]);
}

#[tokio::test]
async fn the_api_shows_where_a_role_is_mapped() {
    let aws = Aws::start().await;
    let entry = "access-entries/arn%3Aaws%3Aiam%3A%3A000000000000%3Arole%2Fother-cluster";
    let here = aws.get("eks", &format!("/clusters/plumbline/{entry}")).await;
    let there = aws.get("eks", &format!("/clusters/plumbline-staging/{entry}")).await;
    assert_eq!(here["__type"], "ResourceNotFoundException");
    assert_eq!(there["accessEntry"]["type"], "EC2_LINUX");
    let map_roles = aws.fake.aws_auth()["data"]["mapRoles"].to_string();
    assert!(map_roles.contains("rolearn: arn:aws:iam::000000000000:role/nodes/aws-auth-path"));
}
