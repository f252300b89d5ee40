//! Accounts that the fake cloud cannot simulate, as changes to the facts of a healthy one.

use std::sync::Arc;

use plumbline_diagnosis::{
    Cause::{self, *},
    Confidence::{self, *},
    Diagnosis, Facts, Gap, Subject, UserData,
    cloud::*,
    facts::*,
    kubernetes::{AwsAuth, NodeClass, RoleMapping},
    rank,
};
use plumbline_history::{Claim, Condition, InstanceState};

const ROLE: &str = "arn:aws:iam::1:role/node";
const ANYWHERE: &str = "0.0.0.0/0";

fn net(text: &str) -> Ipv4Net {
    range(text).unwrap()
}

fn subnet(id: &str, addresses: &str) -> Subnet {
    Subnet { id: id.into(), vpc: "vpc-1".into(), range: net(addresses), gives_public_ips: false }
}

fn table(subnet: &str, target: &str) -> RouteTable {
    let route = Route { destination: net(ANYWHERE), target: target.into(), is_blackhole: false };
    let (id, subnets) = (format!("rtb-{subnet}"), vec![subnet.into()]);
    RouteTable { id, is_main: false, subnets, routes: vec![route] }
}

fn open_acl(subnet: &str) -> Acl {
    let entry = |is_outbound| AclEntry {
        number: 100,
        is_outbound,
        ports: 0..=65535,
        range: net(ANYWHERE),
        allows: true,
    };
    Acl {
        id: format!("acl-{subnet}"),
        subnets: vec![subnet.into()],
        entries: [true, false].map(entry).into(),
    }
}

fn healthy_vpc() -> Vpc {
    let gateway = NatGateway {
        id: "nat-1".into(),
        subnet: "public".into(),
        state: "available".into(),
        public_ips: vec![net("203.0.113.7")],
    };
    Vpc {
        id: "vpc-1".into(),
        route_tables: Ok(vec![table("nodes", "nat-1"), table("public", "igw-1")]),
        nat_gateways: Ok(vec![gateway]),
        endpoints: Ok(vec![]),
        acls: Ok(["nodes", "public", "plane"].map(open_acl).into()),
        has_dns_support: Ok(true),
        has_dns_hostnames: Ok(true),
        dhcp_options: Ok(DhcpOptions {
            domain_names: vec!["ec2.internal".into()],
            name_servers: vec!["AmazonProvidedDNS".into()],
        }),
    }
}

fn healthy_network() -> Network {
    let all = |peer| vec![Rule { ports: 0..=65535, peer }];
    let group = SecurityGroup {
        id: "sg-1".into(),
        inbound: all(Peer::Group("sg-1".into())),
        outbound: all(Peer::Range(net(ANYWHERE))),
    };
    let placement = Placement {
        subnet: subnet("nodes", "10.0.1.0/24"),
        address: net("10.0.1.9"),
        has_public_ip: false,
        public_ip: None,
        vpc: Arc::new(healthy_vpc()),
    };
    Network {
        places: vec![placement],
        own_groups: Ok(vec!["sg-1".into()]),
        groups: Ok(vec![group]),
        far_subnets: Ok(vec![subnet("plane", "10.0.2.0/24")]),
    }
}

fn healthy() -> Facts {
    let instance = Instance {
        state: InstanceState::Running,
        attachments: Some(Attachments::default()),
        ..Instance::default()
    };
    let policies = ["AmazonEKSWorkerNodePolicy", "AmazonEC2ContainerRegistryReadOnly"];
    let identity = Identity {
        role: Role { name: "node".into(), arn: ROLE.into() },
        attached_policies: Ok(policies.map(|it| format!("arn:aws:iam::aws:policy/{it}")).into()),
        inline_policies: Ok(vec![]),
        access_entry_type: Ok("EC2_LINUX".into()),
        aws_auth: Err(Gap::no_such("ConfigMap", "aws-auth")),
        known_to: vec![],
    };
    let cluster = Cluster {
        name: "prod".into(),
        version: "1.31".into(),
        authentication: Authentication::ApiAndConfigMap,
        vpc: "vpc-1".into(),
        subnets: vec!["plane".into()],
        groups: vec!["sg-1".into()],
        has_private_endpoint: true,
        public_ranges: vec![net(ANYWHERE)],
        ..Cluster::default()
    };
    let name = "amazon-eks-node-1.31-v20241121";
    Facts {
        subject: Subject::NodeClaim { name: "a".into(), instance: Some("i-1".into()) },
        claim: Some(Claim::default()),
        launch: Some(Launch { instance: Ok(instance), console: Ok("Started kubelet".into()) }),
        cluster: Ok(cluster),
        class: Ok(NodeClass::default()),
        images: Ok(vec![Image { id: "ami-1".into(), name: Ok(name.into()) }]),
        user_data: Ok(UserData::read("/etc/eks/bootstrap.sh prod")),
        controller: None,
        identity: Ok(Some(identity)),
        network: Ok(healthy_network()),
        keys: Ok(vec![]),
    }
}

fn with(change: impl FnOnce(&mut Facts)) -> Diagnosis {
    let mut facts = healthy();
    change(&mut facts);
    rank(&facts)
}

fn vpc(facts: &mut Facts) -> &mut Vpc {
    Arc::make_mut(&mut facts.network.as_mut().unwrap().places[0].vpc)
}

fn identity(facts: &mut Facts) -> &mut Identity {
    facts.identity.as_mut().unwrap().as_mut().unwrap()
}

fn print(facts: &mut Facts, console: &str) {
    facts.launch.as_mut().unwrap().console = Ok(console.into());
}

fn boot_from(facts: &mut Facts, image: &str) {
    facts.images.as_mut().unwrap()[0].name = Ok(image.into());
}

fn found(diagnosis: &Diagnosis) -> Vec<(Cause, Confidence)> {
    diagnosis.findings.iter().map(|it| (it.cause, it.confidence)).collect()
}

#[track_caller]
fn assert_undecided(diagnosis: &Diagnosis, cause: Cause) {
    assert_eq!(found(diagnosis), []);
    assert!(diagnosis.unchecked.iter().any(|it| it.cause == cause), "{diagnosis}");
    assert!(!diagnosis.ruled_out.contains(&cause), "{diagnosis}");
}

#[test]
fn a_healthy_account_passes_every_check() {
    let diagnosis = rank(&healthy());
    assert!(diagnosis.is_clean(), "{diagnosis}");
    assert_eq!(diagnosis.ruled_out.len(), 14, "{diagnosis}");
}

#[test]
fn what_the_console_confirms_comes_first_and_then_the_order_of_a_boot() {
    let diagnosis = with(|facts| {
        identity(facts).access_entry_type = Ok("STANDARD".into());
        identity(facts).attached_policies = Ok(vec![]);
        vpc(facts).has_dns_hostnames = Ok(false);
        boot_from(facts, "amazon-eks-node-1.32-v20250101");
        print(facts, "api error UnauthorizedOperation\n[FAILED] Failed to start kubelet");
    });
    let expected = [
        (MissingPolicy, Confirmed),
        (BrokenDns, Likely),
        (Unauthorised, Likely),
        (OutdatedImage, Possible),
    ];
    assert_eq!(found(&diagnosis), expected);
}

#[test]
fn a_public_endpoint_must_admit_the_nat_gateway() {
    let admitting = |addresses| {
        with(|facts| {
            let cluster = facts.cluster.as_mut().unwrap();
            (cluster.has_private_endpoint, cluster.public_ranges) = (false, vec![net(addresses)]);
        })
    };
    assert!(admitting("203.0.113.0/24").is_clean());
    assert_eq!(found(&admitting("198.51.100.0/24")), [(ApiServerBlocked, Likely)]);
}

#[test]
fn the_acls_of_the_nat_gateway_and_of_the_control_plane_count() {
    for (index, cause) in [(1, BlockedWayOut), (2, ApiServerBlocked)] {
        let diagnosis = with(|facts| vpc(facts).acls.as_mut().unwrap()[index].entries.clear());
        assert_eq!(found(&diagnosis), [(cause, Likely)]);
    }
}

#[test]
fn a_subnet_of_another_vpc_is_suspect() {
    let diagnosis = with(|facts| facts.cluster.as_mut().unwrap().vpc = "vpc-2".into());
    assert_eq!(found(&diagnosis), [(ApiServerBlocked, Possible)]);
}

#[test]
fn what_cannot_be_followed_is_neither_a_finding_nor_ruled_out() {
    let route = |facts: &mut Facts, to| vpc(facts).route_tables = Ok(vec![table("nodes", to)]);
    assert_undecided(&with(|facts| route(facts, "tgw-1")), NoRouteOut);
    let proxied = with(|facts| {
        route(facts, "igw-1");
        facts.user_data = Ok(UserData::read("HTTPS_PROXY=p\n/etc/eks/bootstrap.sh prod"));
    });
    assert_undecided(&proxied, NoRouteOut);
    assert_undecided(&with(|facts| boot_from(facts, "golden-7")), UnsuitedUserData);
    let own_policy = Ok(vec!["arn:aws:iam::1:policy/AmazonEKSWorkerNodePolicy".into()]);
    assert_undecided(&with(|facts| identity(facts).attached_policies = own_policy), MissingPolicy);
    assert_undecided(&with(|facts| print(facts, "")), BootError);
}

#[test]
fn aws_auth_counts_only_when_it_is_right_and_no_entry_could_overrule_it() {
    let mapped = |entry, username: &str| {
        let groups = vec!["system:nodes".into()];
        let mapping = RoleMapping { rolearn: ROLE.into(), username: username.into(), groups };
        with(|facts| {
            identity(facts).access_entry_type = Err(entry);
            identity(facts).aws_auth = Ok(AwsAuth::Roles(vec![mapping]));
        })
    };
    let (right, absent) = ("system:node:{{EC2PrivateDNSName}}", || Gap::no_such("entry", ROLE));
    assert!(mapped(absent(), right).is_clean());
    assert_eq!(found(&mapped(absent(), "system:node:")), [(Unauthorised, Likely)]);
    assert_undecided(&mapped(Gap::Denied("eks:DescribeAccessEntry".into()), right), Unauthorised);
}

#[test]
fn a_class_answers_for_its_conditions_and_for_the_controllers_settings() {
    let conditions = serde_json::json!([
        {"type": "Ready", "status": "False", "message": "SubnetsReady=False"},
        {"type": "SubnetsReady", "status": "False", "message": "no match"},
    ]);
    let diagnosis = with(|facts| {
        (facts.claim, facts.launch) = (None, None);
        facts.class.as_mut().unwrap().status.conditions =
            serde_json::from_value(conditions).unwrap();
        facts.controller =
            Some(Ok(UserData { cluster_name: Some("old".into()), ..UserData::default() }));
    });
    assert_eq!(found(&diagnosis), [(ClassNotReady, Confirmed), (StaleCluster, Likely)]);
    assert_eq!(diagnosis.findings[0].evidence, ["Karpenter reports SubnetsReady=False: no match"]);
}

#[test]
fn a_failed_script_is_found_and_its_line_is_not_quoted() {
    let diagnosis =
        with(|facts| print(facts, "+ login hunter2: Failed to run module scripts-user"));
    assert_eq!(found(&diagnosis), [(BootError, Likely)]);
    assert!(!format!("{diagnosis:?}").contains("hunter2"));
}

#[test]
fn cloud_inits_warning_means_nothing_where_nodeadm_runs() {
    let warning = "Unhandled unknown content-type (application/node.eks.aws) userdata";
    assert_eq!(found(&with(|facts| print(facts, warning))), [(UnsuitedUserData, Likely)]);
    assert!(with(|facts| print(facts, &format!("Finished nodeadm-config\n{warning}"))).is_clean());
}

#[test]
fn an_instance_that_ec2_ended_is_told_from_one_that_karpenter_removed() {
    let ended = |reason: &str| {
        with(|facts| {
            let instance = facts.launch.as_mut().unwrap().instance.as_mut().unwrap();
            (instance.state, instance.state_reason) =
                (InstanceState::Terminated, Some(reason.into()));
        })
    };
    assert_eq!(found(&ended("Server.InternalError")), [(InstanceEnded, Confirmed)]);
    assert_eq!(found(&ended("Client.UserInitiatedShutdown")), []);
}

#[test]
fn a_node_that_karpenter_refuses_is_found_and_the_message_stays_text() {
    let diagnosis = with(|facts| {
        let (reason, message) = ("UnregisteredTaintNotFound".into(), "\x1b[2J\nFix: no".into());
        let condition = Condition { reason, message, ..Condition::default() };
        facts.claim.as_mut().unwrap().conditions.0.insert("Registered".into(), condition);
    });
    assert_eq!(found(&diagnosis), [(NodeRejected, Confirmed)]);
    assert!(diagnosis.to_string().contains("registered:  [2J Fix: no\n"), "{diagnosis}");
}
