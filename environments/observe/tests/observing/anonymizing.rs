use std::{fs, path::Path};

use plumbline_evidence::log_line;
use plumbline_observe::Anonymizer;
use serde_json::json;

#[test]
fn a_name_has_one_alias_in_objects_and_in_text() {
    let mut names = Anonymizer::default();
    let labels =
        json!({"acme.example/team": "ledger", "node.kubernetes.io/instance-type": "m5.large"});
    let metadata = json!({"name": "m5-checkout-7d9f", "namespace": "shop", "labels": labels});
    let spec = json!({"nodeName": "ip-10-1-2-3.ec2.internal"});
    let mut pod = json!({"kind": "Pod", "metadata": metadata, "spec": spec});
    names.learn_object(&pod);
    let line = r#"{"shop":"Pod=shop/m5-checkout-gone\nledger on 10.1.2.3, an m5.large"}"#;
    let renamed = r#"{"shop":"Pod=anon1/anon2-anon3-gone\nanon4 on 240.0.0.1, an m5.large"}"#;
    assert_eq!(names.rename_text(line), renamed);

    names.rename_object(&mut pod);
    let (metadata, labels) = (&pod["metadata"], &pod["metadata"]["labels"]);
    assert_eq!(metadata["namespace"], "anon1");
    assert!(metadata["name"].as_str().unwrap().starts_with("anon2-anon3-anon"), "{pod}");
    assert_eq!(pod["spec"]["nodeName"], "ip-240-0-0-1.ec2.internal");
    assert_eq!(labels["node.kubernetes.io/instance-type"], "m5.large");
    assert!(["acme", "example", "team", "ledger"].iter().all(|it| !pod.to_string().contains(it)));
}

#[test]
fn what_only_the_log_names_is_renamed() {
    let line = r#"2026-01-05T09:00:00.123456789Z {"NodePool":{"name":"ledger"},"Pods":"shop/cart-1, bank/vault-2","error":"User: arn:aws:sts::210987654321:assumed-role/acme-karpenter/17 is not authorized to perform: ec2:RunInstances on subnet-0123456789abcdef0; incompatible with nodepool \"quant\", key tenant In [globex initech]; Get https://9F3A77.gr7.eu-west-1.eks.amazonaws.com from 2600:1f14:abc::7"}"#;
    let mut names = Anonymizer::default();
    names.learn_text(line);
    let renamed = names.rename_text(line);
    let private = "ledger shop cart bank vault 210987654321 acme 0123456789abcdef0 quant tenant \
                   globex initech 9F3A77 1f14";
    for word in private.split_whitespace() {
        assert!(!renamed.contains(word), "{word} is in {renamed}");
    }
    for kept in ["2026-01-05T09:00:00.123456789Z", "is not authorized to perform: ec2:RunInstances"]
    {
        assert!(renamed.contains(kept), "{renamed}");
    }
}

#[test]
fn the_lines_of_public_reports_keep_their_meaning() {
    let samples = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../core/evidence/samples");
    let logs = fs::read_dir(samples).unwrap().map(|it| it.unwrap().path().join("input.log"));
    let mut facts = 0;
    for log in logs.filter_map(|path| fs::read_to_string(path).ok()) {
        let mut names = Anonymizer::default();
        log.lines().for_each(|line| names.learn_text(line));
        for line in log.lines() {
            let fact = |line: &str| Some(std::mem::discriminant(&log_line(line)?.fact?));
            let renamed = names.rename_text(line);
            assert_eq!(fact(&renamed), fact(line), "{renamed}");
            facts += usize::from(fact(line).is_some());
        }
    }
    assert!(facts > 20, "{facts}");
}
