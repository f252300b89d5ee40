use plumbline_history::{CallOutcome, Event};

use crate::{
    client::Aws,
    launch::{LaunchSpec, usual},
};

#[tokio::test]
async fn a_fleet_takes_the_cheapest_pool_unless_it_is_to_follow_priorities() {
    let aws = Aws::start().await;
    for (capacity_type, fleet, expected) in [
        ("on-demand", "OnDemandOptions.AllocationStrategy=lowest-price", "c5.large"),
        ("on-demand", "OnDemandOptions.AllocationStrategy=prioritized", "r5.large"),
        ("spot", "SpotOptions.AllocationStrategy=price-capacity-optimized", "c5.large"),
        ("spot", "SpotOptions.AllocationStrategy=capacity-optimized-prioritized", "r5.large"),
    ] {
        let types = &["r5.large", "c5.large", "m5.large"];
        let reply = LaunchSpec { types, capacity_type, fleet, ..usual() }.create_fleet(&aws).await;
        assert_eq!(reply.one("overrides/instanceType"), expected);
        assert_eq!(reply.one("overrides/availabilityZone"), "us-east-1a");
        let query = format!("InstanceId.1={}", reply.one("instanceIds/item"));
        let requests = aws.ec2("DescribeInstances", &query).await.all("spotInstanceRequestId");
        assert_eq!(requests.len(), usize::from(capacity_type == "spot"));
    }
}

#[tokio::test]
async fn a_fleet_is_recorded_before_its_instances() {
    let aws = Aws::start().await;
    let id = usual().launch(&aws).await;
    let history = aws.history();
    let first = history.iter().position(|event| matches!(event, Event::Instance(_))).unwrap();
    let Event::CloudCall(call) = &history[first - 1] else { panic!("{history:?}") };
    assert_eq!((&*call.action, &call.instances[..]), ("CreateFleet", &[id][..]));
    assert_eq!(call.offerings.len(), 3);
}

#[tokio::test]
async fn a_client_token_launches_once_and_serves_no_other_request() {
    let aws = Aws::start().await;
    let fleet = LaunchSpec { fleet: "ClientToken=t", ..usual() }.prepare(&aws).await;
    let first = aws.ec2("CreateFleet", &fleet).await.one("instanceIds/item");
    assert_eq!(aws.ec2("CreateFleet", &fleet).await.one("instanceIds/item"), first);
    let other = aws.ec2("CreateFleet", &fleet.replace("Capacity=1", "Capacity=2")).await;
    assert_eq!(other.code(), "IdempotentParameterMismatch");
    assert_eq!(aws.fake.instances().len(), 1);
}

#[tokio::test]
async fn a_dry_run_launches_nothing_and_counts_as_answered() {
    let aws = Aws::start().await;
    let reply = LaunchSpec { fleet: "DryRun=true", ..usual() }.create_fleet(&aws).await;
    assert_eq!((reply.status, &*reply.code()), (412, "DryRunOperation"));
    assert!(aws.fake.instances().is_empty());
    assert_eq!(aws.calls("CreateFleet")[0].outcome, CallOutcome::Answered);
}

#[tokio::test]
async fn the_dry_runs_of_older_releases_pass_without_a_real_template() {
    let aws = Aws::start().await;
    let made_up = "LaunchTemplateConfigs.1.LaunchTemplateSpecification.LaunchTemplateName=mock";
    for (action, parameters) in [
        ("CreateFleet", made_up),
        ("CreateLaunchTemplate", "LaunchTemplateName=mock"),
        ("RunInstances", "IamInstanceProfile.Name=spare&EnclaveOptions.Enabled=false"),
    ] {
        let reply = aws.ec2(action, &format!("DryRun=true&{parameters}")).await;
        assert_eq!(reply.code(), "DryRunOperation", "{action}");
    }
    assert!(aws.fake.launch_templates().is_empty());
}

#[tokio::test]
async fn a_template_that_refers_to_nothing_fails_at_the_launch() {
    let aws = Aws::start().await;
    for (spec, code) in [
        (LaunchSpec { profile: "missing", ..usual() }, "InvalidParameterValue"),
        (LaunchSpec { image: "ami-0", ..usual() }, "InvalidAMIID.NotFound"),
        (LaunchSpec { types: &["m6g.large"], ..usual() }, "InvalidParameterValue"),
    ] {
        assert_eq!(spec.create_fleet(&aws).await.all("errorCode"), [code; 3]);
    }
    let run = "DryRun=true&LaunchTemplate.LaunchTemplateName=template-0";
    let message = aws.ec2("RunInstances", run).await.one("Message");
    assert!(message.contains("Invalid IAM Instance Profile name"), "{message}");
    assert!(aws.fake.instances().is_empty());
}

#[tokio::test]
async fn a_deleted_template_gives_the_code_on_which_karpenter_makes_it_again() {
    let aws = Aws::start().await;
    let fleet = usual().prepare(&aws).await;
    aws.ec2("DeleteLaunchTemplate", "LaunchTemplateName=template-0").await;
    let described = aws.ec2("DescribeLaunchTemplates", "LaunchTemplateName.1=template-0").await;
    for reply in [described, aws.ec2("CreateFleet", &fleet).await] {
        assert_eq!(reply.code(), "InvalidLaunchTemplateName.NotFoundException");
    }
}

#[tokio::test]
async fn user_data_over_the_limit_is_refused() {
    let aws = Aws::start().await;
    let form = format!("LaunchTemplateName=t&LaunchTemplateData.UserData={}", "AAAA".repeat(5462));
    assert_eq!(aws.ec2("CreateLaunchTemplate", &form).await.code(), "InvalidUserData.Malformed");
}

#[tokio::test]
async fn a_fleet_moves_on_from_a_subnet_that_runs_out_of_addresses() {
    let aws = Aws::start().await;
    let reply = LaunchSpec { subnets: "public", count: 252, ..usual() }.create_fleet(&aws).await;
    assert_eq!(reply.all("instanceIds/item").len(), 252);
    assert_eq!(reply.one("errorCode"), "InsufficientFreeAddressesInSubnet");
    assert_eq!(aws.fake.instances()[251].offering.zone, "us-east-1b");
}
