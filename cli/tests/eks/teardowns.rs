use plumbline_history::keys;
use plumbline_loopback_aws::{Kind, TaggedResource};

use crate::account::{RUN_TAG, STANDALONE, TestAccount, assert_says};

/// Gives the run's id and its VPC.
async fn up(it: &TestAccount) -> (String, String) {
    it.expect(0, "up").await;
    (it.run_id().unwrap(), it.created().into_iter().find(|id| id.starts_with("vpc-")).unwrap())
}

pub async fn a_dead_cluster_and_all_that_it_left_are_removed(it: TestAccount) {
    let (run, vpc) = up(&it).await;
    it.aws.kill_clusters();
    let add_resource = |thing: TaggedResource, key, value: &str| {
        it.aws.add_resource(thing.tagged([(key, value)])).unwrap()
    };
    for (n, key) in [RUN_TAG, keys::CLUSTER_TAG].into_iter().enumerate() {
        // More than a page of each.
        for kind in STANDALONE.repeat(4) {
            add_resource(TaggedResource::new(kind), key, &run);
        }
        add_resource(
            TaggedResource::new(Kind::InstanceProfile).named(format!("{run}_{n}")),
            key,
            &run,
        );
    }
    add_resource(
        TaggedResource::new(Kind::NetworkInterface).inside(&vpc),
        "cluster.k8s.amazonaws.com/name",
        &run,
    );
    add_resource(TaggedResource::new(Kind::VpcEndpoint).inside(&vpc), "GuardDutyManaged", "true");
    add_resource(TaggedResource::new(Kind::SecurityGroup).inside(&vpc), "GuardDutyManaged", "true");

    assert_says(&it.expect(0, "down").await, &["without the cluster's help", "remains"]);
    it.assert_only_bystanders_remain();
}

pub async fn a_strangers_resource_blocks_the_deletion_and_is_spared(it: TestAccount) {
    let (run, vpc) = up(&it).await;
    let strangers =
        it.aws.add_resource(TaggedResource::new(Kind::NetworkInterface).inside(&vpc)).unwrap();

    let output = it.expect(2, "down").await;
    let leaks = format!("{run} leaked:\n  stack {run}\n  VPC {vpc}\n");
    assert_says(&output, &[&leaks, "deleted: DELETE_FAILED SubnetC", "`plumbline down` again"]);
    assert!(it.created().contains(&strangers));

    it.aws.remove_resource(&strangers);
    it.expect(0, "down").await;
    it.assert_only_bystanders_remain();
}

pub async fn without_the_right_credentials_the_state_is_kept(it: TestAccount) {
    it.aws.set_faults(|faults| faults.stalled = Some("Cluster"));
    let mut run = it.spawn("run --out out");
    run.until(|output| output.contains("CREATE_IN_PROGRESS Cluster (")).await;
    it.aws.set_faults(|faults| faults.expired = true);
    assert_says(&run.ends_with(2).await, &["credentials have expired", "may still cost money"]);

    it.aws.set_faults(|faults| {
        (faults.expired, faults.other_account) = (false, Some("111122223333"))
    });
    assert_says(&it.expect(2, "down").await, &["the credentials are for 111122223333"]);

    it.aws.set_faults(|faults| (faults.other_account, faults.denied) = (None, Some("fis")));
    assert_says(&it.expect(2, "down").await, &["cannot verify", "fis:ListExperimentTemplates"]);
    assert_eq!(it.created(), [""; 0], "one denied listing held up the removal");

    it.aws.set_faults(|faults| faults.denied = None);
    it.expect(0, "down").await;
    it.assert_only_bystanders_remain();
}

pub async fn a_cluster_that_the_release_kept_is_removed(it: TestAccount) {
    let state = include_str!("../../../fixtures/formats/v1/state/eks.json");
    std::fs::create_dir_all(it.path("state/eks/eks")).unwrap();
    std::fs::write(it.path("state/eks/eks/state.json"), state).unwrap();
    let run = it.run_id().unwrap();
    it.aws
        .add_resource(TaggedResource::new(Kind::Instance).tagged([(RUN_TAG, run.as_str())]))
        .unwrap();
    it.expect(0, "down").await;
    it.assert_only_bystanders_remain();
}
