mod forms;
mod kinds;
mod recorded;
mod resolution;

use jiff::Timestamp;
use plumbline_evidence::{Evidence, Options};
use plumbline_history::History;
use plumbline_troubles::{Trouble, TroubleKind, TroubleKind::*, troubles};
use serde_json::{Value, json};

const DENIED: &str = "listing instance profiles, operation error IAM: ListInstanceProfiles, https response error StatusCode: 403, RequestID: 1f, api error AccessDenied: User: arn:aws:sts::111122223333:assumed-role/scaler/17 is not authorized to perform: iam:ListInstanceProfiles on resource: arn:aws:iam::111122223333:instance-profile/k/ because no identity-based policy allows the iam:ListInstanceProfiles action";
const SHORTAGE: &str = "creating instance, insufficient capacity, with fleet error(s), InsufficientInstanceCapacity: We currently do not have sufficient p4d.24xlarge capacity in the Availability Zone you requested (us-east-1a).";
const STACK: &str = "goroutine 67 [running]:
panic({0x1ae6260?, 0x2e5be90?})
\truntime/panic.go:792 +0x132
sigs.k8s.io/karpenter/pkg/controllers/provisioning/scheduling.hashSelector({0x0?, 0x0?})
\tsigs.k8s.io/karpenter@v1.7.0/pkg/controllers/provisioning/scheduling/topologygroup.go:212 +0x2e
sigs.k8s.io/karpenter/pkg/controllers/provisioning/scheduling.(*TopologyGroup).Hash(0xc000a1)
\tsigs.k8s.io/karpenter@v1.7.0/pkg/controllers/provisioning/scheduling/topologygroup.go:201 +0x5d
created by sigs.k8s.io/controller-runtime/pkg/internal/controller.(*Controller[...]).Start.func1 in goroutine 3
\tsigs.k8s.io/controller-runtime@v0.22.1/pkg/internal/controller/controller.go:292 +0x26c
";
const NIL: &str = "runtime error: invalid memory address or nil pointer dereference";

fn at(second: i64) -> Timestamp {
    Timestamp::from_second(1_750_000_000 + second).unwrap()
}

/// A JSON record, with its keys in the controller's order.
fn line(second: i64, level: &str, message: &str, fields: Value) -> String {
    let fields = fields.as_object().unwrap().iter();
    let (error, others): (Vec<_>, Vec<_>) = fields.partition(|(key, _)| *key == "error");
    let fields: String =
        others.into_iter().chain(error).map(|(key, value)| format!(",\"{key}\":{value}")).collect();
    let (time, message) = (at(second), json!(message));
    format!(
        r#"{{"level":"{level}","time":"{time}","logger":"controller","message":{message}{fields}}}"#
    ) + "\n"
}

fn error(second: i64, error: &str) -> String {
    line(second, "ERROR", "Reconciler error", json!({ "error": error }))
}

fn about(second: i64, message: &str, claim: &str) -> String {
    line(second, "INFO", message, json!({ "NodeClaim": { "name": claim } }))
}

fn launch_failed(second: i64, claim: &str, error: &str) -> String {
    let fields = json!({ "NodeClaim": { "name": claim }, "error": error });
    line(second, "ERROR", "failed launching nodeclaim", fields)
}

fn pending(second: i64, pod: &str, error: &str) -> String {
    let fields = json!({ "Pod": { "name": pod, "namespace": "shop" }, "error": error });
    line(second, "ERROR", "could not schedule pod", fields)
}

fn join(second: i64, claim: &str) -> String {
    let steps = [(0, "created"), (2, "launched"), (30, "registered"), (40, "initialized")];
    steps.map(|(after, step)| about(second + after, &format!("{step} nodeclaim"), claim)).concat()
}

fn history(files: &[&str]) -> History {
    let mut evidence = Evidence::default();
    files.iter().for_each(|file| evidence.add("paste", file.as_bytes()).unwrap());
    evidence.finish(&Options::default(), |_| Vec::<(usize, ())>::new()).unwrap().history
}

fn found(text: &str) -> Vec<Trouble> {
    troubles(&history(&[text]))
}

/// The one trouble of this kind in the text, which must say all of these.
#[track_caller]
fn says(text: &str, kind: TroubleKind, words: &[&str]) -> Trouble {
    let all = found(text);
    let [trouble] = &Vec::from_iter(all.iter().filter(|it| it.kind == kind))[..] else {
        panic!("not one {kind:?} in {all:#?}\nof {text}")
    };
    let said = format!("{} {}", trouble.message, trouble.next);
    for word in words {
        assert!(said.contains(word), "{word:?} is not in {said}\nof {text}");
    }
    assert!(kind == UnknownError || all.iter().all(|it| it.kind != UnknownError), "{all:#?}");
    (*trouble).clone()
}
