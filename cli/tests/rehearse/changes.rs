use serde_json::json;

use crate::{cluster::*, command::User};

#[test]
fn a_harmful_change_gets_each_harm_with_its_cause() {
    let mut user = User::new();
    let mut dump = teams(&["free", "guarded", "limited", "pinned", "zero"]);
    dump.push(budget("guarded", 0));
    let protected = json!({"metadata": {"annotations": {"karpenter.sh/do-not-disrupt": "true"}}});
    edit(&mut dump, "Deployment", "pinned", json!({"spec": {"template": protected}}));
    user.write_list("cluster.yaml", &dump);
    let budgets = |nodes| json!({"spec": {"disruption": {"budgets": [{"nodes": nodes}]}}});
    let change = [
        relabelled(pool("free")),
        relabelled(pool("guarded")),
        relabelled(pool("pinned")),
        relabelled(with(pool("zero"), budgets("0"))),
        with(
            with(pool("limited"), budgets("50%")),
            json!({"spec": {"weight": 9, "limits": {"cpu": 64}}}),
        ),
        with(
            pool("orphan"),
            json!({"spec": {"template": {"spec": {"nodeClassRef": {"name": "<b>none"}}}}}),
        ),
        with(workload("typo"), json!({"spec": {"replicas": -1}})),
        workload("homeless"),
    ];
    user.write_list("change.yaml", &change);

    let line = "rehearse cluster.yaml --change change.yaml --timeout 20m";
    let output = user.expect(&format!("{line} --out out"), 1);

    let found = user.rehearsal();
    assert_eq!(found["command"], json!(Vec::from_iter(format!("plumbline {line}").split(' '))));
    let field = |pool| format!("spec.template.metadata.labels.revision of NodePool/{pool}");
    let drifted = ["free", "guarded", "pinned", "zero"]
        .map(|pool| json!([format!("{pool}-1"), "NodePoolDrifted", field(pool), pool == "free"]));
    assert_eq!(
        columns(&found["drifted"], &["claim", "reason", "field", "replaced"]),
        json!(drifted)
    );
    let blocked =
        json!([["guarded-1", "pdb"], ["pinned-1", "do-not-disrupt"], ["zero-1", "zero-budget"]]);
    assert_eq!(columns(&found["blocked"], &["claim", "cause"]), blocked);
    assert_eq!(
        columns(&found["rejected"], &["object", "refused"]),
        json!([["Deployment/shop/typo", true], ["NodePool/orphan", false]])
    );
    assert_eq!(columns(&found["pending"], &["workload"]), json!([["shop/homeless"]]));
    assert_eq!(columns(&found["unavailable"], &["workload", "pdb"]), json!([["shop/free", null]]));
    for fleet in ["before", "after"] {
        assert_eq!(
            (&found[fleet]["nodes"], &found[fleet]["hourly_cost"]),
            (&json!(5), &json!(0.504))
        );
    }

    assert!(output.contains("2 objects rejected, 3 nodes blocked, 1 workload pending"), "{output}");
    for report in [output, user.read("out/report.md"), user.read("out/report.html")] {
        assert!(report.contains("the PDB shop/guarded allows no eviction"), "{report}");
        assert!(!report.contains("<b>none"));
    }
    assert!(!user.read("out/scenarios/rehearse.cluster/history.jsonl").contains("hunter2"));
    user.expect("report out", 1);
    assert_eq!(user.rehearsal(), found);
}

#[test]
fn what_was_so_before_and_a_scheduled_budget_fail_nothing() {
    let mut user = User::new();
    let mut dump = teams(&["stuck", "waiting"]);
    let hash =
        json!({"karpenter.sh/nodepool-hash": "1", "karpenter.sh/nodepool-hash-version": "v3"});
    edit(&mut dump, "NodeClaim", "stuck-1", json!({"metadata": {"annotations": hash}}));
    dump.push(budget("stuck", 0));
    user.write_list("cluster.yaml", &dump);
    let opened = jiff::Timestamp::now() - jiff::SignedDuration::from_hours(1);
    let window = json!({"nodes": "0", "schedule": opened.strftime("%-M %-H * * *").to_string(), "duration": "3h"});
    let scheduled = with(pool("waiting"), json!({"spec": {"disruption": {"budgets": [window]}}}));
    user.write_list("change.yaml", &[relabelled(scheduled)]);

    user.expect("rehearse cluster.yaml --change change.yaml --out out", 0);

    let found = user.rehearsal();
    let until =
        (opened + jiff::SignedDuration::from_hours(3)).strftime("%Y-%m-%dT%H:%M:00Z").to_string();
    assert_eq!(columns(&found["drifted"], &["claim"]), json!([["waiting-1"]]));
    assert_eq!(
        columns(&found["blocked"], &["claim", "cause", "until"]),
        json!([["waiting-1", "scheduled-budget", until]])
    );
    assert_eq!(
        columns(&found["already"]["blocked"], &["claim", "cause"]),
        json!([["stuck-1", "pdb"]])
    );

    // The verdict follows from what is stored.
    let path = "out/scenarios/rehearse.cluster/rehearsal.json";
    let stored = user.read(path);
    user.write(path, &stored.replace(r#""fail_on_drift": false"#, r#""fail_on_drift": true"#));
    assert!(user.expect("report out", 1).contains("1 node drifted"));
    user.write(path, &stored.replace(r#""not_simulated": []"#, r#""not_simulated": ["Windows"]"#));
    user.expect("report out", 3);
    std::fs::remove_file(user.path(path)).unwrap();
    user.expect("report out", 3);
}

#[test]
fn as_it_stands_a_repository_comes_up_and_everything_counts() {
    let mut user = User::new();
    user.write_list(
        "repo/karpenter/all.yaml",
        &[with(class(), json!({"status": null})), pool("web")],
    );
    user.write_list("repo/apps/web.yml", &[workload("web")]);
    let statements = json!([
        {"Effect": "Allow", "Action": "*", "Resource": "*"},
        {"Effect": "Deny", "Action": "ec2:Terminate*", "Resource": "*"},
    ]);
    user.write("policy.json", &json!({"Statement": statements}).to_string());

    user.expect("rehearse repo --iam-policy policy.json --out out", 1);

    let found = user.rehearsal();
    assert_eq!(found["denied_actions"], json!(["ec2:TerminateInstances"]));
    assert_eq!((&found["pending"], &found["before"]), (&json!([]), &json!(null)));
    assert_eq!(
        columns(&found["after"]["groups"], &["pool", "instance_type", "nodes"]),
        json!([["web", "m7i.large", 1]])
    );
}

#[test]
fn a_drain_that_passes_its_deadline_overruns_the_budget() {
    let mut user = User::new();
    let mut dump = teams(&["web"]);
    edit(&mut dump, "NodeClaim", "web-1", json!({"spec": {"terminationGracePeriod": "5s"}}));
    dump.push(budget("web", 0));
    user.write_list("cluster.yaml", &dump);
    user.write_list("change.yaml", &[relabelled(pool("web"))]);

    let output = user.expect("rehearse cluster.yaml --change change.yaml --out out", 1);

    let unavailable =
        columns(&user.rehearsal()["unavailable"], &["workload", "pdb", "fewest_ready"]);
    assert_eq!(unavailable, json!([["shop/web", "shop/web", 0]]), "{output}");
    assert!(output.contains("1 PDB overrun"), "{output}");
}
