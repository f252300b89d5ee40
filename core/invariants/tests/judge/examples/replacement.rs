use super::*;

pub fn examples() -> Vec<Examples> {
    vec![
        replacement_before_drain(),
        replacement_before_drain_offline(),
        replacement_ready_at_eviction(),
        failed_command_spares_node(),
        drift_is_acted_on(),
        taint_kept_while_deleting(),
    ]
}

/// `b` is initialized at second 45, and `a` is deleted at 46.
fn replaced() -> Builder {
    replacing().join("b").at(46).delete("a")
}

/// `b` goes at second 50 without having joined.
fn failed() -> Builder {
    replacing().launch("b").at(48).request_deletion("b").terminate("b").at(50).release_claim("b")
}

fn replacement_before_drain() -> Examples {
    let slow = || replacing().launch("b").at(50);
    let same_second = replacing().at(45).delete("a").at(40).join("b");
    let warned = slow().notice(Notice::SpotWarning(instance_of("a"))).delete("a");
    let dropped = slow().notice(Notice::SpotWarning(instance_of("a"))).consume().at(55).delete("a");
    let unmade = one_node().at(40).decide("a", Drifted, &["b"]).taint("a").at(41).delete("a");
    let restarted = replacing()
        .join("b")
        .at(42)
        .stop_controller()
        .start_controller()
        .at(60)
        .pick("a", Drifted, &[])
        .delete("a");
    let shed = failed().at(0).join("c").pool(|it| it.replicas = Some(1)).at(60).delete("a");
    let later_delete = || failed().at(52).untaint("a").at(60).pick("a", Drifted, &[]).delete("a");
    of(REPLACEMENT_BEFORE_DRAIN)
        .holds("the replacement is initialized first", replaced().end(60))
        .breaks_unless_stalled("the replacement has not joined", slow().delete("a"), 60)
        .breaks("the deletion is a record early", same_second.end(60))
        .breaks("no replacement is made", unmade.end(60))
        .not_shown("the scenario deletes the candidate", slow().request_deletion("a").end(60))
        .not_shown("the candidate is interrupted", warned.end(60))
        .breaks("its warning was dropped earlier", dropped.end(65))
        .holds("a later command finds the replacement ready", restarted.end(70))
        .breaks("a later command deletes the only node", later_delete().end(70))
        .no_finding("a later command finds room elsewhere", later_delete().at(0).join("c").end(70))
        .no_finding("a static pool sheds it after a failure", shed.end(70))
        .breaks_recorded(REPLACEMENT, "the replacement never initializes", |it| {
            let mut old = None;
            it.claims(|claim| {
                if *old.get_or_insert(claim.meta.name.clone()) != claim.meta.name {
                    claim.conditions.0.remove(Conditions::INITIALIZED);
                }
            });
        })
}

fn replacement_before_drain_offline() -> Examples {
    let decided =
        || offline().decide("a", Drifted, &["b"]).at(60).log(line("a", Fact::TerminationStarted));
    let initialized = |second| decided().at(second).log(line("b", Fact::Initialized));
    let succeeded = || line("a", Fact::CommandSucceeded { id: None });
    let by_id =
        LogLine { claim: None, ..line("a", Fact::CommandSucceeded { id: Some("a-0".into()) }) };
    let nameless = LogLine { claim: None, ..line("a", Fact::TerminationStarted) };
    of(REPLACEMENT_BEFORE_DRAIN)
        .holds("a log shows the order", initialized(59))
        .breaks("an older log does so by its id", initialized(90).at(60).log(by_id))
        .breaks("a log shows the command end early", initialized(90).at(60).log(succeeded()))
        .inconclusive(
            "a log could be showing a delete by hand",
            initialized(90).at(91).log(succeeded()),
        )
        .inconclusive("a log lacks the initialization", decided().log(succeeded()))
        .inconclusive("a log names nothing", offline().log(nameless))
}

fn replacement_ready_at_eviction() -> Examples {
    let evicted = || replaced().begin_drain("a").at(60).evict("web");
    of(REPLACEMENT_READY_AT_EVICTION)
        .holds("it stays Ready", evicted().end(70))
        .breaks_unless_stalled(
            "it has failed since",
            evicted().at(55).ready("b", Status::False),
            70,
        )
        .no_finding("nothing is evicted", replaced().end(70))
}

fn failed_command_spares_node() -> Examples {
    let restarted = replacing().launch("b").at(45).stop_controller().at(100).start_controller();
    of(FAILED_COMMAND_SPARES_NODE)
        .holds("the taint is lifted", failed().at(52).untaint("a").end(120))
        .holds("the node is picked again", failed().at(55).pick("a", Drifted, &["c"]).end(120))
        .not_shown("a restart forgets the command", restarted.at(125).untaint("a").end(200))
        .breaks_unless_stalled("the taint stays", failed(), 120)
        .breaks("the node is deleted", failed().at(55).delete("a").end(120))
        .no_finding("a claim waits for its launch", failed().at(51).create("c").end(200))
        .no_finding("the command succeeds", replaced().at(50).stop_controller().end(200))
        .breaks_recorded("replacement.replacement_never_joins", "the taint stays", |it| {
            let is_tainted = |node: &Node| node.has_taint(keys::DISRUPTED_TAINT);
            it.halt_after(
                |event| is_node(event, is_tainted),
                |event| is_node(event, |node| !is_tainted(node)),
            );
        })
}

fn drift_is_acted_on() -> Examples {
    let drifted = || one_node().at(30).mark("a", Conditions::DRIFTED);
    let abandoned = drifted()
        .release("v1.4.0")
        .at(40)
        .decide("a", Drifted, &["b"])
        .taint("a")
        .at(41)
        .untaint("a");
    let empty = live().release("v1.6.2").join("a").at(30).mark("a", Conditions::DRIFTED);
    let no_room = Event::KubeEvent(
        KubeEvent {
            kind: Some(Kind::Claim),
            object: "a".into(),
            reason: "DisruptionBlocked".into(),
            message: "Not all pods would schedule".into(),
            ..KubeEvent::default()
        }
        .into(),
    );
    of(DRIFT_IS_ACTED_ON)
        .holds("it is replaced", replaced().end(200))
        .breaks_unless_stalled("an empty node is never picked", empty, 80)
        .breaks("a command is abandoned for good", abandoned.end(90))
        .breaks("a budget opens", drifted().at(0).budget("0").at(100).budget("1").end(150))
        .no_finding("the budget is zero", drifted().at(0).budget("0").end(200))
        .no_finding("a pod budget allows nothing", drifted().at(6).pod_budget(0).end(200))
        .no_finding(
            "the Node opts out",
            drifted().at(6).node("a", |it, _| set_do_not_disrupt(&mut it.meta, "true")).end(200),
        )
        .no_finding("its pods fit nowhere", drifted().at(40).event(no_room).end(200))
        .breaks_recorded(REPLACEMENT, "no command is decided on", |it| {
            it.halt_at(|event| matches!(fact(event), Some(Fact::Decided(_))));
        })
}

fn taint_kept_while_deleting() -> Examples {
    of(TAINT_KEPT_WHILE_DELETING)
        .holds("the taint stays to the end", replaced().begin_drain("a").finish("a").end(70))
        .breaks_unless_stalled(
            "a clean-up lifts it",
            replaced().release("v1.0.4").at(56).untaint("a"),
            70,
        )
        .not_shown(
            "it is lifted as the claim is deleted",
            failed().at(51).request_deletion("a").at(52).untaint("a").end(70),
        )
        .breaks_recorded(
            "api_faults.node_delete_stalls",
            "the Node's delete lifts its taint",
            |it| {
                it.nodes(|node| node.taints.retain(|_| node.meta.deleting.is_none()));
            },
        )
}
