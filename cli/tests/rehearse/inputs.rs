//! What is read, and how a mistake is told. Nothing here starts a cluster.

use serde_json::json;

use crate::{cluster::*, command::User};

#[test]
fn every_form_of_the_same_cluster_reads_the_same() {
    let mut user = User::new();
    let secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "a"}, "data": {"a": "Yg=="}});
    let items = [teams(&["web"]), vec![secret]].concat();
    user.write_list("list.yaml", &items);
    let expected = user.expect("rehearse list.yaml --dry-run", 0);
    assert!(
        expected.contains("read 1 NodeClaim\n") && expected.contains("passed over 1 Secret\n"),
        "{expected}"
    );

    let documents = Vec::from_iter(items.iter().map(|it| serde_saphyr::to_string(it).unwrap()));
    let stream = format!("---\n# empty\n---\n{}---\n", documents.join("---\n"));
    user.write("windows.yaml", &format!("\u{feff}{}", stream.replace('\n', "\r\n")));
    user.write("list.json", &json!({"kind": "List", "items": items}).to_string());
    for (index, document) in documents.iter().enumerate() {
        user.write(&format!("repo/{index}/OBJECT.YML"), document);
    }
    user.write("repo/.github/ci.yaml", "kind: [");
    user.write("repo/values.yaml", "kind: Deployment\nreplicas: 3");
    for input in ["windows.yaml", "list.json", "repo"] {
        assert_eq!(user.expect(&format!("rehearse {input} --dry-run"), 0), expected, "{input}");
    }
    let mut piped = user.command(crate::command::PLUMBLINE, "rehearse - --dry-run");
    user.start(piped.stdin(std::fs::File::open(user.path("list.yaml")).unwrap()));
    assert_eq!(user.expect_exit(0), expected);
}

#[test]
fn a_collection_is_read_and_its_pods_get_a_workload() {
    let mut user = User::new();
    let pod = |name: &str| {
        let owner = json!({"kind": "ReplicaSet", "name": "cart-5d4f"});
        let labels = json!({"pod-template-hash": "5d4f"});
        let metadata = json!({"name": name, "namespace": "shop", "labels": labels, "ownerReferences": [owner]});
        json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": {"containers": [{}]}})
    };
    let objects = [class(), pool("web"), claim("web"), pod("cart-5d4f-a"), pod("cart-5d4f-b")];
    user.write("incident/objects.jsonl", &objects.map(|it| it.to_string()).join("\n"));
    let collection = json!({
        "format": "plumbline-collection", "version": 1, "captured": "2026-01-01T00:00:00Z", "since": "PT2H",
        "kubernetes": "v1.34.0", "anonymized": false, "unread": [], "files": ["objects.jsonl"],
    });
    user.write("incident/collection.json", &collection.to_string());

    let output = user.expect("rehearse incident --dry-run", 0);

    for words in
        ["read 2 Pod", "Only pods were given of Deployment/shop/cart,", "A collection lacks"]
    {
        assert!(output.contains(words), "{output}");
    }
}

#[test]
fn what_cannot_be_simulated_is_named() {
    let mut user = User::new();
    let mut items = teams(&["web"]);
    edit(
        &mut items,
        "EC2NodeClass",
        "default",
        json!({"spec": {"capacityReservationSelectorTerms": [{"id": "cr-1"}]}}),
    );
    let windows = json!({"metadata": {"name": "win"}, "spec": {"amiSelectorTerms": [{"alias": "windows2022@latest"}]}});
    let of_windows = json!({"spec": {"template": {"spec": {"nodeClassRef": {"name": "win"}}}}});
    items.extend([with(class(), windows), with(pool("iis"), of_windows), workload("iis")]);
    user.write_list("cluster.yaml", &items);

    let output = user.expect("rehearse cluster.yaml --dry-run", 0);

    for words in [
        "Not simulated: Windows. Left out: EC2NodeClass/win, NodePool/iis.",
        "Not simulated: Workloads of pools that are left out: Deployment/shop/iis.",
        "Not simulated: Capacity reservations.",
    ] {
        assert!(output.contains(words), "{output}");
    }
}

#[test]
fn a_mistake_gets_its_file_its_line_and_its_cure() {
    let mut user = User::new();
    user.write_list("good.yaml", &teams(&["web"]));
    let start = "---\napiVersion: karpenter.sh/v1\nkind: NodePool\n";
    let cases = [
        (
            "bad.yaml",
            format!("{start}spec: {{}}"),
            "bad.yaml, line 2: this NodePool has no `metadata.name`",
        ),
        (
            "bad.yaml",
            format!("{start}metadata: {{name: a}}\nspec: {{template: 3}}"),
            "`spec.template` of NodePool/a must hold",
        ),
        ("bad.yaml", format!("{start}metadata: {{name: '${{X}}'}}"), "envsubst"),
        (
            "bad.yaml",
            start.replace("NodePool", "nodepool"),
            "write the kind `nodepool` as `NodePool`",
        ),
        ("bad.yaml", "kind: Secret\ndata:\n\tkey: hunter2".into(), "bad.yaml, line 3"),
        ("bad.yaml", "kind: Service\napiVersion: v1".into(), "holds no NodePool"),
        (
            "good.yaml bad.yaml",
            format!("{start}metadata: {{name: web}}\nspec: {{weight: 1}}"),
            "differs from the one in good.yaml, line",
        ),
        ("good.yaml --change bad.yaml", String::new(), "--change bad.yaml holds no pool"),
        ("good.yaml --iam-policy bad.yaml", "{}".into(), "bad.yaml holds no `Statement`"),
        ("good.yaml --values bad.yaml", "a: 1\nsettings: [1]".into(), "bad.yaml, line 2"),
        ("good.yaml --keep-crds", String::new(), "add --upgrade-from"),
        ("missing.yaml", String::new(), "cannot read missing.yaml"),
    ];
    for (arguments, text, cure) in cases {
        user.write("bad.yaml", &text);
        let output = user.expect(&format!("rehearse {arguments} --dry-run"), 2);
        assert!(output.contains(cure) && !output.contains("hunter2"), "{text}\n{output}");
    }
}
