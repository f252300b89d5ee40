//! Objects, tables and events, and the time at which each stands.

use jiff::SignedDuration;
use plumbline_history::{Claim, InstanceState, Kind, KubeEvent, Node, Status, keys};
use serde_json::{Value, json};

use crate::*;

const DESCRIBED_CLAIM: &str = include_str!("described-claim.txt");
const DESCRIBED_NODE: &str = include_str!("described-node.txt");

pub fn claims(history: &History) -> Vec<(Timestamp, Claim)> {
    let claims = history.records.iter().filter_map(|record| match &record.event {
        Event::Claim(change) => Some((record.at, (**change.object()).clone())),
        _ => None,
    });
    claims.collect()
}

fn nodes(history: &History) -> Vec<(Timestamp, Node)> {
    let nodes = history.records.iter().filter_map(|record| match &record.event {
        Event::Node(change) => Some((record.at, (**change.object()).clone())),
        _ => None,
    });
    nodes.collect()
}

fn events(history: &History) -> Vec<(Timestamp, KubeEvent)> {
    let events = history.records.iter().filter_map(|record| match &record.event {
        Event::KubeEvent(event) => Some((record.at, (**event).clone())),
        _ => None,
    });
    events.collect()
}

fn read_at(text: &str, captured: &str) -> History {
    let options = Options { captured: Some(time(captured)), ..Options::default() };
    let (history, summary) = read_files(&[text.as_bytes()], &options).unwrap();
    assert_eq!(summary.first_unread, None);
    history
}

/// As it is copied from a page on which it was not fenced.
fn flattened(text: &str) -> String {
    each_line(text, |line| line.split_whitespace().collect::<Vec<_>>().join(" "))
}

fn manifest() -> Value {
    serde_saphyr::from_str(&sample(DELETING_CLAIM)).unwrap()
}

fn status(claim: &Claim, condition: &str) -> Option<Status> {
    claim.conditions.get(condition).map(|condition| condition.status)
}

#[test]
fn a_manifest_stands_at_its_latest_observation_and_not_at_a_deadline() {
    let history = read(sample(DELETING_CLAIM));
    let (at, claim) = &claims(&history)[0];
    assert_eq!((*at, history.header.clockless), (time("2024-08-29T11:13:36Z"), true));
    assert_eq!(claim.requests["memory"], "12884901000");
    assert!(claim.meta.has_termination_finalizer() && history.header.coverage.is_empty());
}

#[test]
fn a_capture_time_is_the_clock_unless_the_dump_contradicts_it() {
    let history = read_at(&sample(DELETING_CLAIM), "2024-08-30T00:00:00Z");
    assert_eq!(
        (history.records[0].at, history.header.clockless),
        (time("2024-08-30T00:00:00Z"), false)
    );
    let early = Options { captured: Some(time("2024-08-01T00:00:00Z")), ..Options::default() };
    let refused = read_files(&[sample(DELETING_CLAIM).as_bytes()], &early);
    assert!(matches!(refused, Err(EvidenceError::CapturedTooEarly { .. })));
}

#[test]
fn every_way_to_write_a_manifest_gives_the_same_claim() {
    let yaml = sample(DELETING_CLAIM);
    let item = format!("- {}", &each_line(&yaml, |line| format!("  {line}"))[2..]);
    let list = json!({ "apiVersion": "v1", "items": [manifest()], "kind": "List" });
    for text in [
        yaml.replace('"', "'"),
        format!("---\n```yaml\n{yaml}```\n"),
        each_line(&yaml, |line| format!("> {line}\n>")),
        each_line(&yaml, |line| format!("│  {line:90}│")),
        yaml.replace(
            "karpenter.sh/nodepool:",
            "[karpenter.sh/nodepool](http://karpenter.sh/nodepool):",
        ),
        format!(
            "k get nodeclaims -o yaml\napiVersion: v1\nitems:\n{item}kind: List\nmetadata:\n  resourceVersion: \"\"\n"
        ),
        manifest().to_string(),
        format!("$ kubectl get nodeclaims -o json\n{list:#}"),
        json!({ "type": "MODIFIED", "object": manifest() }).to_string(),
    ] {
        assert_eq!(read(&text), read(&yaml), "{text}");
    }
}

/// As `kubectl get -o kyaml` writes it.
fn kyaml(value: &Value, indent: &str) -> String {
    match value {
        Value::Object(members) if !members.is_empty() => {
            let inner = format!("{indent}  ");
            let member = |(key, value)| format!("{inner}{key}: {},\n", kyaml(value, &inner));
            format!("{{\n{}{indent}}}", members.iter().map(member).collect::<String>())
        }
        Value::Array(items) => {
            format!("[{}]", items.iter().map(|it| kyaml(it, indent)).collect::<Vec<_>>().join(", "))
        }
        Value::String(text) if text.contains('\n') => {
            let escaped = value.to_string().replace("\\n", &format!("\\n\\\n{indent}   "));
            format!("\"\\\n{indent}   {}", &escaped[1..])
        }
        scalar => scalar.to_string(),
    }
}

#[test]
fn kyaml_gives_what_yaml_gives() {
    let (one, mut other) = (manifest(), manifest());
    other["metadata"]["name"] = "other-b2b2b".into();
    other["status"]["conditions"][0]["message"] = "a \"quoted\" }, # and\n{ a second line\n".into();
    let list = json!({ "apiVersion": "v1", "items": [one, other], "kind": "List", "metadata": {} });
    for value in [&one, &list] {
        let text = format!("$ kubectl get nodeclaims -o kyaml\n---\n{}\n", kyaml(value, ""));
        let commented = text.replace("kind: \"NodeClaim\",", "kind: \"NodeClaim\", # it's {this");
        for text in
            [&text, &flattened(&text), &commented, &each_line(&text, |it| format!("> {it}"))]
        {
            assert_eq!(read(text), read(value.to_string()), "{text}");
        }
    }
    let text = kyaml(&list, "");
    let cut = format!("{}\n{}", &text[..text.rfind("      resources: {").unwrap()], sample(SPOT));
    let history = read(cut);
    let whole: Vec<_> = claims(&history).iter().map(|(_, it)| !it.meta.uid.is_empty()).collect();
    assert_eq!((whole, facts(&history).len()), (vec![true, false], 8));
}

#[test]
fn manifests_need_no_separator() {
    let yaml = sample(DELETING_CLAIM);
    let history = read(format!("{yaml}{}{}", yaml.replace("f8c4t", "b2b2b"), sample(SPOT)));
    assert_eq!((claims(&history).len(), facts(&history).len()), (2, 8));
}

#[test]
fn damaged_yaml_still_gives_its_claim_but_as_a_partial_one() {
    let yaml = sample(DELETING_CLAIM);
    let mut expected = claims(&read(&yaml));
    expected[0].1.meta.uid.clear();
    expected[0].1.meta.owners.clear();
    for text in [flattened(&yaml), yaml.replace("  generation: 2", "   generation: [2")] {
        assert_eq!(claims(&read(&text)), expected, "{text}");
    }
    assert_eq!(claims(&read(yaml.replace("  generation: 2", "  ...")))[0].1.meta.uid, "");
}

#[test]
fn another_projects_machine_is_no_claim() {
    let machine = "apiVersion: cluster.x-k8s.io/v1beta1\nkind: Machine\nmetadata:\n  name: m\nstatus:\n  conditions:\n  - type: Registered\n";
    assert!(matches!(try_read(machine), Err(EvidenceError::NothingRecognised { .. })));
}

#[test]
fn a_described_claim_is_as_old_as_its_oldest_event() {
    let history = read(DESCRIBED_CLAIM);
    let (at, claim) = &claims(&history)[0];
    assert_eq!((*at, history.header.clockless), (time("2025-02-03T10:19:00Z"), false));
    assert_eq!((claim.meta.name.as_str(), claim.meta.pool()), ("batch-k4w9z", Some("batch")));
    assert_eq!(
        (claim.node_class.as_deref(), claim.requests["memory"].as_str()),
        (Some("private"), "132072000")
    );
    assert_eq!(
        [status(claim, "Launched"), status(claim, "Registered")],
        [Some(Status::True), Some(Status::Unknown)]
    );
    assert!(
        claim.meta.has_termination_finalizer()
            && claim.instance().is_some()
            && claim.meta.uid.ends_with('2')
    );
    let (at, event) = &events(&history)[0];
    assert_eq!((*at, event.object.as_str()), (time("2025-02-03T10:17:30Z"), "batch-k4w9z"));
}

#[test]
fn a_described_node_stands_at_its_last_heartbeat() {
    let history = read(DESCRIBED_NODE);
    let (at, node) = &nodes(&history)[0];
    assert_eq!(
        (*at, node.meta.created),
        (time("2025-02-03T11:00:00Z"), Some(time("2025-02-03T10:01:00Z")))
    );
    assert!(node.is_ready() && node.has_taint(keys::DISRUPTED_TAINT) && node.instance().is_some());
    assert_eq!(node.taints[1].value, "data");
    assert_eq!(events(&history)[0].1.first_seen, Some(time("2025-02-03T10:20:00Z")));
}

#[test]
fn descriptions_need_no_indentation() {
    let both = format!("{DESCRIBED_CLAIM}\n\n{DESCRIBED_NODE}");
    assert_eq!(read(&both).records.len(), 4);
    assert_eq!(read(flattened(&both)), read(&both));
}

#[test]
fn lone_conditions_take_their_name_from_the_command_or_have_none() {
    let conditions = &DESCRIBED_CLAIM[DESCRIBED_CLAIM.find("  Conditions:").unwrap()..];
    for (command, name) in [("", "(unnamed)"), ("$ kubectl describe nodeclaim c-1\n", "c-1")] {
        let (at, claim) = &claims(&read(format!("{command}{conditions}")))[0];
        assert_eq!((*at, claim.meta.name.as_str()), (time("2025-02-03T10:19:00Z"), name));
        assert_eq!(
            (status(claim, "Registered"), claim.meta.uid.as_str()),
            (Some(Status::Unknown), "")
        );
    }
}

#[test]
fn tables_of_every_release_give_the_same_claims_aligned_or_not() {
    for table in [
        "NAME      TYPE       ZONE         NODE   READY   AGE\n\
         a-11111   m5.large   us-east-1a   ip-1   True    2d1h\n\
         b-22222   m5.large   us-east-1a          False   20m\n\
         c-33333                                  False   20s\n",
        "NAME      TYPE       CAPACITY   ZONE         NODE   READY     AGE    IMAGEID   ID                    NODEPOOL   NODECLASS   DRIFTED\n\
         a-11111   m5.large   spot       us-east-1a   ip-1   True      2d1h   ami-1     aws:///a/i-0123abcd   p          k           True\n\
         b-22222   m5.large   spot       us-east-1a          Unknown   20m    ami-1     aws:///a/i-4567abcd   p          k\n\
         c-33333                                             Unknown   20s                                    p          k\n",
    ] {
        let history = read_at(table, "2025-01-03T01:00:00Z");
        assert_eq!(read_at(&flattened(table), "2025-01-03T01:00:00Z"), history);
        let claims = claims(&history);
        let progress = claims.iter().map(|(_, claim)| {
            ["Launched", "Registered", "Initialized"].map(|kind| claim.conditions.is_true(kind))
        });
        assert_eq!(progress.collect::<Vec<_>>(), [[true; 3], [true, false, false], [false; 3]]);
        assert_eq!(claims[0].1.meta.created, Some(time("2025-01-01T00:00:00Z")));
        assert_eq!(
            (claims[0].1.node.as_deref(), claims[1].1.node.as_deref()),
            (Some("ip-1"), None)
        );
    }
}

#[test]
fn a_row_that_may_be_deleting_is_not_called_uninitialized() {
    let (_, claim) =
        &claims(&read("a-11111   m5.large   spot   us-east-1a   ip-1   Unknown   9d\n"))[0];
    assert_eq!(
        (status(claim, "Registered"), status(claim, "Initialized")),
        (Some(Status::True), None)
    );
}

#[test]
fn custom_columns_and_node_tables_are_read() {
    let history = read(
        "$ kubectl get nodeclaims -o custom-columns=...\n\
         NAME      DELETED                NODE\n\
         a-11111   2025-01-01T00:00:00Z   <none>\n\
         NAME   STATUS                        ROLES    AGE   VERSION   OS-IMAGE\n\
         ip-1   NotReady,SchedulingDisabled   <none>   5m    v1.31.0   Amazon Linux 2023\n",
    );
    assert_eq!(claims(&history)[0].1.meta.deleting, Some(time("2025-01-01T00:00:00Z")));
    let node = &nodes(&history)[0].1;
    assert!(node.unschedulable && !node.is_ready());
}

#[test]
fn a_table_of_pods_is_left_unread() {
    let pods =
        "NAME    READY   STATUS    RESTARTS   AGE\nweb-0   1/1     Running   0          5m\n";
    assert!(matches!(try_read(pods), Err(EvidenceError::NothingRecognised { .. })));
}

#[test]
fn a_condition_completes_the_row_above_it() {
    let history = read(sample("never-initialized-get-table-v1.0/input.txt"));
    let [(at, claim)] = &claims(&history)[..] else { panic!("not one claim") };
    assert_eq!(at.duration_since(claim.meta.created.unwrap()), SignedDuration::from_hours(63));
    assert_eq!(claim.conditions.get("Initialized").unwrap().reason, "NodeNotReady");
    assert!(!history.header.clockless && claim.provider_id.is_none());
}

#[test]
fn an_age_counts_from_the_creation_in_a_manifest_or_a_log() {
    let header = "NAME TYPE CAPACITY ZONE NODE READY AGE\n";
    for (other, row, at) in [
        (DELETING_CLAIM, "steady-m5a-f8c4t Unknown 5h", "2024-08-29T16:13:36Z"),
        (
            SPOT,
            "scratch-nvme-y7g2p m5.large spot us-east-2b ip-1 True 1h",
            "2025-04-24T06:39:46.396Z",
        ),
    ] {
        let files = [sample(other), format!("{header}{row}")];
        let (history, _) =
            read_files(&[files[0].as_bytes(), files[1].as_bytes()], &Options::default()).unwrap();
        let times: Vec<_> = claims(&history).iter().map(|(at, _)| *at).collect();
        assert_eq!((times, history.header.clockless), (vec![time(at)], false));
    }
}

#[test]
fn every_form_of_an_event_gives_the_same_event() {
    let (first, last, message) =
        ("2025-01-01T00:20:00Z", "2025-01-01T00:58:00Z", "Failed to drain node");
    let manifest = json!({
        "involvedObject": { "kind": "Node", "name": "ip-1" }, "reason": "FailedDraining", "type": "Warning",
        "message": message, "firstTimestamp": first, "lastTimestamp": last,
    });
    let attribute =
        |key: &str, value: &str| json!({ "key": key, "value": { "stringValue": value } });
    let otlp = json!({ "resourceLogs": [{
        "resource": { "attributes": [attribute("k8s.object.kind", "Node"), attribute("k8s.object.name", "ip-1")] },
        "scopeLogs": [{ "logRecords": [{
            "timeUnixNano": "1735693080000000000", "severityText": "Warning", "body": { "stringValue": message },
            "attributes": [attribute("k8s.event.reason", "FailedDraining"), attribute("k8s.event.start_time", "2025-01-01 00:20:00 +0000 UTC")],
        }]}],
    }]});
    let expected = KubeEvent {
        kind: Some(Kind::Node),
        object: "ip-1".into(),
        reason: "FailedDraining".into(),
        message: message.into(),
        warning: true,
        first_seen: Some(time(first)),
        described: None,
    };
    for text in [
        manifest.to_string(),
        format!("apiVersion: v1\n{}", serde_saphyr::to_string(&manifest).unwrap()),
        json!({ "level": "info", "message": "Received event", "event": manifest }).to_string(),
        json!({ "body": { "type": "ADDED", "object": manifest } }).to_string(),
        format!("{otlp:#}"),
        format!(
            "LAST SEEN   TYPE   REASON   OBJECT   MESSAGE\n2m (x9 over 40m)   Warning   FailedDraining   Node/ip-1   {message}"
        ),
        format!(
            "default  2m  Warning  FailedDraining  node/ip-1  {message}  40m  9  ip-1.17d6c0517d6c0517"
        ),
        format!(
            "k describe node ip-1\nEvents:\nWarning FailedDraining 2m (x9 over 40m) karpenter {message}"
        ),
    ] {
        let described = text.contains("describe").then(|| time("2025-01-01T01:00:00Z"));
        assert_eq!(
            events(&read_at(&text, "2025-01-01T01:00:00Z")),
            [(time(last), KubeEvent { described, ..expected.clone() })],
            "{text}"
        );
    }
}

#[test]
fn instances_are_read_from_json_yaml_and_text_without_private_tags() {
    let (id, launched) = ("i-0123456789abcdef0", "2025-01-01T00:00:00+00:00");
    let listing = json!({ "Reservations": [{ "Instances": [{
        "InstanceId": id, "InstanceType": "m5.large", "InstanceLifecycle": "spot", "ImageId": "ami-1",
        "LaunchTime": launched, "Placement": { "AvailabilityZone": "us-east-1a" }, "State": { "Name": "running" },
        "Tags": [{ "Key": keys::NODE_POOL, "Value": "p" }, { "Key": "token", "Value": "hunter2" }],
    }]}]});
    let history = read(format!("{listing:#}"));
    let Event::Instance(instance) = &history.records[0].event else { panic!("no instance") };
    assert_eq!(
        (instance.id.0.as_str(), instance.state, instance.tags.len()),
        (id, InstanceState::Running, 1)
    );
    let text = format!(
        "RESERVATIONS\t1\tr-1\nINSTANCES\t0\tx86_64\tami-1\t{id}\tspot\tm5.large\t{launched}\nCPUOPTIONS\t1\t2\n\
         PLACEMENT\tus-east-1a\t\tdefault\nSTATE\t16\trunning\nTAGS\tkarpenter.sh/nodepool\tp\nTAGS\ttoken\thunter2\n"
    );
    assert_eq!(read(text), history);
    assert_eq!(read(serde_saphyr::to_string(&listing).unwrap()), history);
}

#[test]
fn the_controllers_own_pod_names_the_release() {
    let pod = "kind: Pod\nmetadata:\n  name: k\nspec:\n  containers:\n  - image: public.ecr.aws/karpenter/controller:1.0.1\n";
    assert_eq!(read(pod).header.autoscaler.to_string(), "Karpenter v1.0.1");
}

#[test]
fn objects_whose_names_were_masked_alike_stay_apart() {
    let yaml = sample(DELETING_CLAIM).replace("steady-m5a-f8c4t", "***");
    let row = "NAME NODE READY AGE\n*** ip-1 True 5m\n";
    let (history, _) =
        read_files(&[yaml.repeat(2).as_bytes(), row.as_bytes()], &Options::default()).unwrap();
    let names: Vec<_> = claims(&history).into_iter().map(|(_, claim)| claim.meta.name).collect();
    assert_eq!(names, ["***", "*** (2)", "*** (3)"]);
}

#[test]
fn a_command_names_the_kind_of_its_own_table_only() {
    let text = "% kubectl get nodeclaims -o custom-columns=...\nAPIVER NAME OWNER\nkarpenter.sh/v1 a-11111 p\n\
                NAME CLASS HOSTS READY AGE\np k 3 True 9d\n";
    let (history, summary) = try_read(text).unwrap();
    assert_eq!((claims(&history)[0].1.meta.name.as_str(), summary.objects), ("a-11111", 1));
    assert_eq!(summary.unread_lines, 2);
}

#[test]
fn a_pool_beside_a_log_needs_no_clock() {
    let pool = "apiVersion: karpenter.sh/v1\nkind: NodePool\nmetadata:\n  name: p\n";
    assert!(!read(format!("{pool}{}", sample(SPOT))).header.clockless);
}

#[test]
fn lone_conditions_that_repeat_belong_to_another_claim() {
    let condition = |kind| format!(r#"{{"type":"{kind}","status":"False"}}"#);
    let history = read(["Launched", "Registered", "Launched"].map(condition).join("\n"));
    let sizes: Vec<_> =
        claims(&history).iter().map(|(_, claim)| claim.conditions.0.len()).collect();
    assert_eq!(sizes, [2, 1]);
}

#[test]
fn a_list_that_lost_its_end_does_not_swallow_what_follows() {
    let list = "items:\n- kind: Node\n  metadata:\n    name: a\n";
    assert_eq!(read(format!("{list}{}", sample(DELETING_CLAIM))).records.len(), 2);
}

#[test]
fn every_line_of_a_document_that_is_not_understood_is_counted() {
    let other = json!({ "kind": "ConfigMap", "metadata": { "name": "a" } });
    let (_, summary) =
        try_read(format!("{other:#}\nkind: Secret\ndata: {{}}\n---\n{}", sample(SPOT))).unwrap();
    assert_eq!(summary.unread_lines, 8);
}

#[test]
fn lone_events_are_of_the_kind_that_their_messages_name() {
    let rows = "Warning FailedDraining 9m karpenter Failed to drain node, 1 pods are waiting\n\
                Normal DisruptionBlocked 2m karpenter Nodeclaim does not have an associated node\n";
    let about: Vec<_> =
        events(&read(rows)).into_iter().map(|(_, it)| (it.kind, it.object)).collect();
    assert_eq!(about, [Kind::Node, Kind::Claim].map(|kind| (Some(kind), "(unnamed)".to_owned())));
}
