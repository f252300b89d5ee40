use plumbline_loopback_aws::{Kind, TaggedResource};
use serde_json::json;

use crate::account::{Process, TestAccount, assert_says};

pub async fn a_dry_run_shows_the_account_and_the_cost_and_creates_nothing(it: TestAccount) {
    let output = it.expect(0, "run --dry-run").await;
    let zones = "in us-east-1a, us-east-1b, us-east-1c\n";
    assert_says(&output, &["account 000000000000 in us-east-1", zones, "$0.31 an hour"]);
    assert_says(&output, &["min for the scenarios and 35 min to build and remove", " in all"]);
    it.configure(json!({"kubernetes": "1.34"}));
    assert_says(&it.expect(0, "up --dry-run").await, &["extended support", "$0.81 an hour"]);
    let calls = it.aws.calls();
    assert!(
        calls.iter().all(|call| call.contains(":Describe") || call.contains(":Get")),
        "{calls:?}"
    );
    it.assert_only_bystanders_remain();
}

pub async fn the_preflight_refuses_what_would_fail_later(it: TestAccount) {
    for (settings, hint) in [
        (json!({"account": "111122223333"}), "asks for 111122223333"),
        (json!({"kubernetes": "1.25"}), "one of 1.37, 1.36, 1.35, 1.34, 1.31"),
        (json!({"zones": ["us-east-1a", "us-east-1e"]}), "from us-east-1a, us-east-1b, us-east-1c"),
        (json!({"system_nodes": {"instance_type": "m5.lrage"}}), "system_nodes.instance_type"),
    ] {
        it.configure(settings);
        assert_says(&it.expect(2, "up").await, &[hint]);
    }
    it.configure(json!({}));
    for (missing, hint) in
        [("AWS_REGION", "set AWS_REGION"), ("AWS_ACCESS_KEY_ID", "set AWS_PROFILE")]
    {
        let mut command = it.command("up");
        command.env_remove(missing);
        assert_says(&Process::spawn(command).ends_with(2).await, &[hint]);
    }
    let mut command = it.command("up");
    command.env("PATH", it.path("nowhere"));
    assert_says(&Process::spawn(command).ends_with(2).await, &["`helm` is not on the PATH"]);
    assert_says(&it.expect(2, "up --env eks").await, &["--karpenter VERSION"]);
    it.assert_only_bystanders_remain();
}

/// The bystanders hold two instances of 2 vCPUs and two VPCs, and half of that is another run's.
pub async fn a_quota_without_room_is_named_with_the_value_to_ask_for(it: TestAccount) {
    it.aws.set_vcpu_quota(5);
    let on_demand = "instances\" is 5, with 4 in use; raise it to 28";
    let spot = "--service-code ec2 --quota-code L-34B43A08 --desired-value 12";
    assert_says(&it.expect(2, "up").await, &["no room for a run", on_demand, spot]);
    it.assert_only_bystanders_remain();
    it.aws.set_vcpu_quota(28);
    assert_says(
        &it.expect(0, "up --dry-run").await,
        &["28 on-demand vCPUs, of which 28 are needed"],
    );
    it.configure(json!({"concurrent_runs": 3}));
    assert_says(&it.expect(2, "up").await, &["3 runs at once", "raise it to 74", "raise it to 36"]);
    it.configure(json!({"concurrent_runs": 3, "cpu_limit": 4}));
    it.expect(0, "up --dry-run").await;

    it.configure(json!({}));
    for _ in 0..3 {
        it.aws.add_resource(TaggedResource::new(Kind::Vpc)).unwrap();
    }
    let output = it.expect(2, "up").await;
    assert_says(&output, &["\"VPCs per Region\" is 5, with 5 in use; raise it to 6"]);
    assert!(!output.contains("--service-code ec2"), "{output}");

    it.aws.set_faults(|faults| faults.denied = Some("servicequotas"));
    assert_says(&it.expect(0, "up --dry-run").await, &["warning: 6 VPCs are needed"]);
}
