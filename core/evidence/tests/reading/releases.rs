//! The messages and fields of each release, as its source writes them.

use plumbline_evidence::log_line;
use plumbline_history::{Candidate, Command, DisruptionReason::*, Fact, Interruption, Level};

fn json(message: &str, fields: &str) -> String {
    format!(
        r#"{{"level":"INFO","time":"2025-01-01T00:00:00.000Z","logger":"controller","message":"{message}",{fields}}}"#
    )
}

fn console(level: &str, logger: &str, message: &str) -> String {
    format!(
        "2023-01-01T00:00:00.000Z\t{level}\tcontroller.{logger}\t{message}\t{{\"commit\": \"dc3af1a\"}}"
    )
}

#[track_caller]
fn fact(line: &str) -> Option<Fact> {
    log_line(line).unwrap().fact
}

fn nodes(names: &[&str]) -> Vec<Candidate> {
    names.iter().map(|&node| Candidate { node: node.into(), claim: None }).collect()
}

#[test]
fn a_decision_in_words_gives_its_reason_candidates_and_replacements() {
    for (message, reason, candidates, replacements) in [
        (
            "deprovisioning via emptiness delete, terminating 2 nodes a, b/m5.large",
            Empty,
            &["a", "b"][..],
            0,
        ),
        (
            "deprovisioning via expiration replace, terminating 1 machines a/m5.large/spot and replacing with spot machine from types m5.large, c5.large and 3 other(s)",
            Expired,
            &["a"],
            1,
        ),
        (
            "disrupting via consolidation replace, terminating 2 candidates a/m5.large/spot, b/m5.large/spot and replacing with node from types m5.xlarge",
            Underutilized,
            &["a", "b"],
            1,
        ),
        (
            "disrupting via drift replace, terminating 1 nodes (9 pods) a/m5.large/spot and replacing with 3 spot and 3 on-demand, from types m5.large",
            Drifted,
            &["a"],
            3,
        ),
    ] {
        let command =
            Command { id: None, reason: Some(reason), candidates: nodes(candidates), replacements };
        assert_eq!(fact(&console("INFO", "deprovisioning", message)), Some(Fact::Decided(command)));
    }
}

#[test]
fn every_decision_since_v1_gives_the_same_command() {
    let listed = r#""decision":"replace","replacement-node-count":1,"disrupted-nodes":[{"Node":{"name":"a"},"NodeClaim":{"name":"c"},"capacity-type":"spot"}]"#;
    let stated = r#""command-id":"7f1","reason":"drifted""#;
    let sentence = "disrupting nodeclaim(s) via replace, terminating 1 nodes (1 pods) a/m5.large/spot and replacing with node from types m5.large";
    let folded = r#""command":"Drifted/7f1: replace: nodepools=[p]: [a] -> [1 replacement] (savings: $0.00)""#;
    for (line, claim) in [
        (json(sentence, stated), None),
        (json("disrupting node(s)", &format!("{stated},{listed}")), Some("c")),
        (json("disrupting node(s)", &format!("{folded},{listed}")), Some("c")),
        (json("disrupting node(s)", folded), None),
    ] {
        let candidates = vec![Candidate { node: "a".into(), claim: claim.map(Into::into) }];
        let command =
            Command { id: Some("7f1".into()), reason: Some(Drifted), candidates, replacements: 1 };
        assert_eq!(fact(&line), Some(Fact::Decided(command)), "{line}");
    }
}

#[test]
fn only_the_disruption_controller_creates_replacements() {
    for (line, replacement) in [
        (console("INFO", "deprovisioning", "created machine"), true),
        (console("INFO", "provisioner", "created machine"), false),
        (json("created nodeclaim", r#""controller":"disruption""#), true),
        (json("created nodeclaim", r#""controller":"static.provisioning""#), false),
    ] {
        assert_eq!(fact(&line), Some(Fact::Created { replacement }), "{line}");
    }
}

#[test]
fn a_failed_command_names_what_its_release_logs() {
    let failed = "failed terminating nodes while executing a disruption command";
    for (line, id, candidates) in [
        (
            console("ERROR", "deprovisioning", "launching replacement machine, timed out"),
            None,
            &[][..],
        ),
        (
            json("failed to disrupt nodes, timeout", r#""command-id":"7f1","nodes":"a,b""#),
            Some("7f1"),
            &["a", "b"],
        ),
        (json(failed, r#""disrupted-nodes":[{"Node":{"name":"a"}}],"error":"x""#), None, &["a"]),
    ] {
        let expected =
            Fact::CommandFailed { id: id.map(Into::into), candidates: nodes(candidates) };
        assert_eq!(fact(&line), Some(expected), "{line}");
    }
}

#[test]
fn a_released_claim_tells_whether_it_joined_only_when_the_line_can() {
    let lifecycle = r#""controller":"nodeclaim.lifecycle","controllerKind":"NodeClaim","NodeClaim":{"name":"c"}"#;
    let id = r#""provider-id":"aws:///a/i-0123456789""#;
    for (fields, launched, registered) in [
        (format!(r#""nodeclaim":"c","node":"",{id}"#), Some(true), Some(false)),
        (
            r#""NodeClaim":{"name":"c"},"Node":{"name":""},"provider-id":"""#.into(),
            Some(false),
            Some(false),
        ),
        (format!("{lifecycle},{id}"), Some(true), Some(false)),
        (lifecycle.into(), Some(false), Some(false)),
        (format!(r#"{lifecycle},{id},"Node":{{"name":"a"}}"#), Some(true), Some(true)),
        (r#""nodeclaim":"","node":"","provider-id":"""#.into(), None, None),
        (r#""nodeclaim":"c""#.into(), None, None),
    ] {
        let line = json("deleted nodeclaim", &fields);
        assert_eq!(fact(&line), Some(Fact::ClaimReleased { launched, registered }), "{line}");
    }
}

#[test]
fn only_an_invalid_update_of_a_claim_or_node_is_a_rejected_finalizer() {
    let error = |error: &str| {
        log_line(&json("Reconciler error", &format!(r#""error":{error:?}"#))).unwrap()
    };
    let rejected = error(
        r#"removing termination finalizer, NodeClaim.karpenter.sh "c" is invalid: spec is immutable"#,
    );
    assert_eq!(
        (rejected.fact, rejected.claim.as_deref()),
        (Some(Fact::FinalizerRejected), Some("c"))
    );
    for other in [
        r#"removing termination finalizer, EC2NodeClass.karpenter.k8s.aws "c" is invalid: spec"#,
        r#"removing termination finalizer, Operation cannot be fulfilled on nodeclaims "c""#,
    ] {
        assert_eq!(error(other).fact, None, "{other}");
    }
}

#[test]
fn a_deletion_wait_that_ended_in_an_api_error_proves_nothing() {
    let waited = "Waiting on node deletion, expected node to be not found";
    let line = |message: &str| fact(&console("ERROR", "deprovisioning", message));
    assert_eq!(line(waited), Some(Fact::DeletionWaitExceeded));
    assert_eq!(line(&format!("{waited}, connection refused")), None);
}

#[test]
fn interruptions_have_one_meaning_under_both_spellings() {
    for (kind, expected) in [
        ("SpotInterruptionKind", Interruption::Spot),
        ("spot_interrupted", Interruption::Spot),
        ("StateChangeKind", Interruption::StateChange),
        ("instance_stopped", Interruption::StateChange),
        ("scheduled_change", Interruption::ScheduledChange),
        ("system_status", Interruption::StatusCheck),
    ] {
        let line = json(
            "initiating delete from interruption message",
            &format!(r#""messageKind":"{kind}""#),
        );
        assert_eq!(fact(&line), Some(Fact::Interrupted(expected)));
    }
}

#[test]
fn a_caller_a_repeated_key_and_json_in_the_message_do_not_mislead() {
    let line = "2023-01-01T00:00:00.000Z\tDEBUG\tcontroller.x\ta/b.go:12\tsaw {\"node\":\"no\"} here\t{\"node\": \"\", \"node\": \"a\"}";
    let line = log_line(line).unwrap();
    assert_eq!((line.level, line.node.as_deref()), (Level::Debug, Some("a")));
    assert_eq!(line.message, r#"saw {"node":"no"} here"#);
}

#[test]
fn a_credential_in_an_error_is_not_kept() {
    let line =
        log_line(&json("Reconciler error", r#""error":"key AKIAIOSFODNN7EXAMPLE""#)).unwrap();
    assert_eq!(line.error.as_deref(), Some("key [redacted]"));
}

#[test]
fn other_text_is_no_log_line() {
    for text in
        ["", "panic: boom", "info on the matter", r#"{"kind":"Node"}"#, r#"{"message":"cut"#]
    {
        assert_eq!(log_line(text), None, "{text}");
    }
}

#[test]
fn a_replace_that_names_no_replacement_owes_none() {
    let message = "deprovisioning via expiration replace, terminating 1 machines a/m5.large/spot";
    let Some(Fact::Decided(command)) = fact(&console("INFO", "deprovisioning", message)) else {
        panic!("no decision")
    };
    assert_eq!((command.replacements, command.candidates), (0, nodes(&["a"])));
}

#[test]
fn a_launch_before_claims_existed_names_its_node_and_instance() {
    for (message, key) in [
        ("launched new instance", "launched-instance"),
        ("launched new instance", "id"),
        ("launched instance", "id"),
    ] {
        let line =
            log_line(&json(message, &format!(r#""{key}":"i-0123456789","hostname":"a""#))).unwrap();
        assert_eq!(line.fact, Some(Fact::Launched { replacement: false }));
        assert_eq!(
            (line.node.as_deref(), line.provider_id.as_deref()),
            (Some("a"), Some("i-0123456789"))
        );
    }
}

#[test]
fn a_command_that_succeeds_without_an_id_names_its_candidate() {
    let nodes = r#"[{"Node":{"name":"ip-10-0-0-4"},"NodeClaim":{"name":"pool-d8cf8"}}]"#;
    let line =
        format!(r#"{{"level":"DEBUG","message":"command succeeded","disrupted-nodes":{nodes}}}"#);
    let line = plumbline_evidence::log_line(&line).unwrap();
    assert_eq!(line.fact, Some(Fact::CommandSucceeded { id: None }));
    assert_eq!(line.claim.as_deref(), Some("pool-d8cf8"));
}
