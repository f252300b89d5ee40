use std::fs;

use plumbline_loopback_aws::{Kind, TaggedResource};

use crate::account::{EXPIRES_TAG, RUN_TAG, STANDALONE, TestAccount, assert_says};

const PAST: &str = "2001-01-01T00:00:00Z";

pub async fn only_expired_runs_go_and_only_when_asked(mut it: TestAccount) {
    let spared = [
        vec![(RUN_TAG, "nightly"), (EXPIRES_TAG, PAST)],
        vec![(RUN_TAG, "plumbline-*"), (EXPIRES_TAG, PAST)],
        vec![(RUN_TAG, "plumbline-noexpiry00")],
        vec![(EXPIRES_TAG, PAST)],
    ];
    for tags in spared {
        it.bystanders
            .insert(it.aws.add_resource(TaggedResource::new(Kind::Instance).tagged(tags)).unwrap());
    }
    let expired = [(RUN_TAG, "plumbline-expired000"), (EXPIRES_TAG, PAST)];
    let profile = TaggedResource::new(Kind::InstanceProfile).named("plumbline-expired000_1");
    for thing in STANDALONE.map(TaggedResource::new).into_iter().chain([profile]) {
        it.aws.add_resource(thing.tagged(expired)).unwrap();
    }
    let before = it.aws.resource_ids();

    let listing = it.expect(0, "sweep").await;
    assert_says(
        &listing,
        &[
            "plumbline-expired000 expired at 2001-01-01T00:00:00Z\n  instance i-",
            "plumbline-neighbour0 expires at 2999",
            "plumbline-noexpiry00 has no readable expiry",
            "--delete would remove 1 of them",
        ],
    );
    assert_eq!(it.aws.resource_ids(), before);

    it.expect(0, "sweep --delete --recheck 200ms").await;
    it.assert_only_bystanders_remain();
}

pub async fn a_lost_cluster_is_removed_by_its_id(it: TestAccount) {
    it.expect(0, "up").await;
    let run = it.run_id().unwrap();
    fs::remove_dir_all(it.path("state")).unwrap();

    assert_says(&it.expect(0, "sweep --delete").await, &[&format!("  stack {run}")]);
    assert!(it.created().contains(&run), "a run was removed before its expiry");
    assert_says(&it.expect(2, "sweep --delete --run plumbline-*").await, &["is not a run's id"]);

    it.expect(0, &format!("sweep --delete --run {run} --recheck 200ms")).await;
    it.assert_only_bystanders_remain();
}
