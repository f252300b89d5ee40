use futures::StreamExt;
use jiff::{SignedDuration, Timestamp};
use plumbline_history::{Action, InstanceId, InstanceState::*};

use crate::{
    client::Aws,
    launch::{LaunchSpec, usual},
};

#[tokio::test]
async fn an_instance_goes_through_its_states_and_its_kubelet_follows() {
    let aws = Aws::start().await;
    let id = usual().launch(&aws).await;
    let machine = aws.fake.machines().next().await.unwrap();
    assert_eq!(machine.provider_id, format!("aws:///us-east-1a/{id}"));
    assert_eq!((machine.vcpus, machine.memory_mib, machine.max_pods), (2, 8192, 29));
    aws.reaches(&id, Running).await;
    let by_id = format!("InstanceId.1={id}");
    let reply = aws.ec2("TerminateInstances", &by_id).await;
    assert_eq!(reply.one("currentState/name"), "shutting-down");
    aws.reaches(&id, Terminated).await;
    assert_eq!(aws.ec2("TerminateInstances", &by_id).await.one("currentState/code"), "48");
    assert_eq!(aws.states(&id), [Pending, Running, ShuttingDown, Terminated]);
    assert_eq!(*machine.state.borrow(), Terminated);
}

#[tokio::test]
async fn one_unknown_id_fails_the_whole_call() {
    let aws = Aws::start().await;
    let id = usual().launch(&aws).await;
    for action in ["DescribeInstances", "DescribeInstanceStatus", "TerminateInstances"] {
        let reply = aws.ec2(action, &format!("InstanceId.1={id}&InstanceId.2=i-0")).await;
        assert_eq!(reply.code(), "InvalidInstanceID.NotFound");
    }
    assert!(!aws.states(&id).contains(&ShuttingDown));
}

#[tokio::test]
async fn tags_come_from_the_fleet_and_from_later_calls() {
    let aws = Aws::start().await;
    let fleet = "TagSpecification.1.ResourceType=instance&TagSpecification.1.Tag.1.Key=a&\
                 TagSpecification.2.ResourceType=volume&TagSpecification.2.Tag.1.Key=b";
    let id = LaunchSpec { fleet, ..usual() }.launch(&aws).await;
    aws.ec2("CreateTags", &format!("ResourceId.1={id}&Tag.1.Key=c&Tag.1.Value=<d>")).await;
    let described = aws.ec2("DescribeInstances", "").await;
    let keys = described.all("tagSet/item/key");
    assert_eq!(keys.iter().filter(|key| !key.starts_with("aws:")).collect::<Vec<_>>(), ["a", "c"]);
    assert!(described.all("tagSet/item/value").contains(&"<d>".into()));
    assert_eq!(aws.calls("CreateTags")[0].instances, [id]);
}

#[tokio::test]
async fn an_instance_can_be_stopped_and_only_a_spot_one_reclaimed() {
    let aws = Aws::start().await;
    let on_demand = usual().launch(&aws).await;
    assert!(aws.fake.perform(&Action::ReclaimSpot(on_demand.clone())).is_err());
    assert!(aws.fake.perform(&Action::StopInstance(InstanceId("i-0".into()))).is_err());
    aws.reaches(&on_demand, Running).await;
    aws.perform(Action::StopInstance(on_demand.clone()));
    aws.reaches(&on_demand, Stopped).await;
    assert_eq!(aws.states(&on_demand), [Pending, Running, Stopping, Stopped]);

    let spot = LaunchSpec { capacity_type: "spot", ..usual() }.launch(&aws).await;
    aws.perform(Action::ReclaimSpot(spot.clone()));
    aws.reaches(&spot, Terminated).await;
    let reason = aws.fake.instances()[1].state_reason.clone();
    assert_eq!(reason.as_deref(), Some("Server.SpotInstanceTermination"));
}

#[tokio::test]
async fn a_stray_is_old_and_listed_as_karpenters_but_has_no_kubelet() {
    let aws = Aws::start().await;
    let age = SignedDuration::from_hours(1);
    aws.perform(Action::LaunchStray { pool: "p".into(), node_class: "c".into(), age });
    let filters = "Filter.1.Name=tag-key&Filter.1.Value.1=karpenter.sh/nodepool&\
                   Filter.2.Name=tag-key&Filter.2.Value.1=kubernetes.io/cluster/plumbline&\
                   Filter.3.Name=tag:eks:eks-cluster-name&Filter.3.Value.1=plumbline";
    let launched = aws.ec2("DescribeInstances", filters).await.one("launchTime");
    assert!(launched.parse::<Timestamp>().unwrap() < Timestamp::now() - age / 2);
    let next = usual().launch(&aws).await;
    assert_eq!(aws.fake.machines().next().await.unwrap().id, next);
}

#[tokio::test]
async fn only_an_instance_that_fails_its_status_check_is_impaired() {
    let aws = Aws::start().await;
    let (_healthy, failing) = (usual().launch(&aws).await, usual().launch(&aws).await);
    aws.reaches(&failing, Running).await;
    let age = SignedDuration::from_mins(3);
    aws.perform(Action::FailStatusCheck { instance: failing.clone(), age });
    let impaired = async |check: &str| {
        let filter = format!("Filter.1.Name={check}.status&Filter.1.Value.1=impaired");
        aws.ec2("DescribeInstanceStatus", &filter).await
    };
    let reply = impaired("instance-status").await;
    assert_eq!(reply.one("instanceId"), failing.0);
    assert_eq!(reply.one("instanceStatus/details/item/status"), "failed");
    assert!(impaired("system-status").await.all("instanceId").is_empty());
}
