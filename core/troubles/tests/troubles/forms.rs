//! The same trouble, however it was pasted.

use plumbline_evidence::LiveLog;
use proptest::prelude::*;

use crate::*;

#[test]
fn an_error_is_read_from_a_record_in_any_state() {
    let fields = json!({ "commit": "0871602", "NodeClaim": { "name": "gpu-aaaaa" }, "reconcileID": "r", "error": SHORTAGE });
    let whole = line(0, "ERROR", "failed launching nodeclaim", fields.clone());
    let pretty =
        serde_json::to_string_pretty(&serde_json::from_str::<Value>(&whole).unwrap()).unwrap();
    for text in [
        whole.replace("\"r\",", "\"XXXX"),
        whole.replace("\"r\"", "<redacted>"),
        whole[..whole.len() - 4].to_owned(),
        pretty.replace("\"r\"", "<redacted>"),
        pretty,
        format!("{}\tERROR\tcontroller\tfailed launching nodeclaim\t{fields}\n", at(0)),
        json!({ "log": whole }).to_string(),
        format!("3m Warning InsufficientCapacityError nodeclaim/gpu-aaaaa NodeClaim gpu-aaaaa event: {SHORTAGE}\n"),
        json!({ "kind": "NodeClaim", "metadata": { "name": "gpu-aaaaa" }, "status": { "conditions": [
            { "type": "Launched", "status": "Unknown", "reason": "LaunchFailed", "message": SHORTAGE }
        ]}})
        .to_string(),
    ] {
        says(&text, NoCapacity, &["p4d.24xlarge in us-east-1a", "gpu-aaaaa"]);
    }
}

#[test]
fn a_panic_is_read_behind_any_collector() {
    let trace =
        format!("panic: {NIL} [recovered]\n\tpanic: {NIL}\n[signal SIGSEGV: code=0x1]\n\n{STACK}");
    let each = |change: &dyn Fn(&str) -> String| {
        trace.lines().map(|it| change(it) + "\n").collect::<String>()
    };
    for text in [
        trace.clone(),
        each(&|it| format!("karpenter-5d9f-x2k controller {it}")),
        each(&|it| format!("{} stderr F {it}", at(0))),
        each(&|it| json!({ "log": it, "time": at(0) }).to_string()),
        json!({ "log": trace }).to_string(),
        trace.split_whitespace().collect::<Vec<_>>().join(" "),
    ] {
        let words = [
            "died",
            NIL,
            "hashSelector (topologygroup.go:212)",
            "scheduling.(*TopologyGroup).Hash",
        ];
        assert_eq!(says(&text, ControllerCrash, &words).count, 1);
    }
    let mut live = LiveLog::default();
    let lines = Vec::from_iter(trace.lines().filter_map(|line| live.read(line)));
    assert_eq!(Vec::from_iter(lines.iter().map(|it| it.panic().unwrap().frames.len())), [2]);
}

#[test]
fn a_panic_without_a_time_is_kept_beside_a_log_and_given_none() {
    let all = troubles(&history(&[&format!("panic: {NIL}\n\n{STACK}"), &join(0, "web-aaaaa")]));
    assert_eq!(Vec::from_iter(all.iter().map(|it| (it.kind, it.first))), [(ControllerCrash, None)]);
}

#[test]
fn another_programs_panic_and_talk_of_one_are_no_crash() {
    let foreign = format!("panic: {NIL}\n\n{}", STACK.replace("karpenter", "other"));
    for text in [&foreign, "Then we saw a panic: it was bad\n"] {
        assert_eq!(found(&(join(0, "web-aaaaa") + text)), []);
    }
}

#[test]
fn the_events_under_a_pods_description_are_its_own() {
    let text = "Name:         api-0\nNamespace:    shop\nPriority:     0\nStatus:       Pending\nContainers:\n  api:\n    Image: api\nEvents:
  Type     Reason            Age               From               Message
  ----     ------            ----              ----               -------
  Warning  FailedScheduling  9m                default-scheduler  0/3 nodes are available: 3 Insufficient cpu.
  Warning  FailedScheduling  1m (x3 over 9m)   karpenter          Failed to schedule pod, did not tolerate a=b:NoSchedule
";
    says(text, Unschedulable, &["pod shop/api-0", "a=b:NoSchedule"]);
}

#[test]
fn an_error_that_a_report_quotes_is_named() {
    for (error, kind, said) in [
        (
            r#"all available instance types exceed limits for nodepool: "web""#,
            LimitReached,
            "NodePool web",
        ),
        (
            r#"incompatible with nodepool "web", did not tolerate a=b:NoSchedule"#,
            Unschedulable,
            "NodePool web",
        ),
        (SHORTAGE, NoCapacity, "p4d.24xlarge"),
        ("cluster is waiting on sync for extended duration", ClusterSync, "restart"),
    ] {
        says(&format!("Since noon we get `{error}` all the time.\n"), kind, &[said]);
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 300,
        rng_seed: proptest::test_runner::RngSeed::Fixed(17),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn no_damage_to_a_sample_causes_a_panic(sample in 0..10_usize, edits in prop::collection::vec((any::<prop::sample::Index>(), 0..40_usize, "[\"{}(),;:é\\\\ \n]{0,2}"), 1..6)) {
        let folders = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/samples")).unwrap();
        let mut inputs: Vec<_> = (folders.flat_map(|it| std::fs::read_dir(it.unwrap().path())).flatten())
            .map(|it| it.unwrap().path())
            .filter(|path| path.file_stem().unwrap() == "input")
            .collect();
        inputs.sort();
        let mut text = std::fs::read_to_string(&inputs[sample]).unwrap();
        for (place, length, insert) in edits {
            let from = text.floor_char_boundary(place.index(text.len()));
            text.replace_range(from..text.floor_char_boundary(from + length), &insert);
        }
        let history = history(&[&text, &join(0, "web-aaaaa")]);
        for trouble in troubles(&history) {
            prop_assert!(trouble.count > 0 && !trouble.next.is_empty());
            prop_assert!(trouble.evidence.iter().all(|it| it.record < history.records.len()));
        }
    }
}
