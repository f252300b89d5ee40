//! The availability of workloads that Plumbline did not make.

use plumbline_history::*;
use plumbline_invariants::analysis::{Availability::*, IndexedHistory};

use crate::builder::*;

fn workload(builder: Builder, pod: &str, stateful: bool) -> Builder {
    let (kind, name) = if stateful { ("StatefulSet", "web") } else { ("ReplicaSet", "web-5d8f") };
    let workload = Workload { meta: meta("ns/web", time(0)), desired: 1, stateful };
    let builder = builder.pod(pod, move |pod, _| {
        pod.meta.owners.push(Owner { kind: kind.into(), name: name.into() });
        pod.meta.labels.insert("pod-template-hash".into(), "5d8f".into());
    });
    builder.run(pod, "a").event(Event::Workload(Change::seen(workload)))
}

#[test]
fn workloads_of_one_name_are_told_apart_and_a_disowned_pod_stops_counting() {
    let builder = workload(workload(live(), "web-5d8f-x", false), "web-0", true);
    let history = builder.at(9).pod("web-0", |pod, _| pod.meta.owners.clear()).history();
    let indexed = IndexedHistory::of(&history);
    let states = indexed.availability().iter().map(|(name, periods)| {
        (name.as_str(), Vec::from_iter(periods.iter().map(|it| it.availability)))
    });
    let expected = [("ns/web", vec![Full]), ("ns/web (StatefulSet)", vec![Full, Down])];
    assert_eq!(Vec::from_iter(states), expected);
}
