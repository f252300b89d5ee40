//! One named change to a real history for each promise. These are made up: no release did this.

use std::sync::Arc;

use super::{edit::Draft, *};
use crate::story::opt_out;

pub struct NamedChange {
    pub breaks: Invariant,
    /// A scenario that was recorded from v1.14.0.
    scenario: &'static str,
    name: &'static str,
    apply: fn(&mut Draft),
}

fn change(
    breaks: Invariant,
    scenario: &'static str,
    name: &'static str,
    apply: fn(&mut Draft),
) -> NamedChange {
    NamedChange { breaks, scenario, name, apply }
}

#[test]
fn each_change_breaks_a_promise_that_its_history_kept() {
    let mut wrong = Vec::new();
    for NamedChange { breaks, scenario, name, apply } in all() {
        let history = recorded(&format!("v1.14.0/{scenario}"));
        let mut draft = Draft(history.clone());
        apply(&mut draft);
        let (before, after) = (verdict_of(history, breaks), verdict_of(&draft.finish(), breaks));
        if before > Some(Verdict::Held) || after != Some(Verdict::Violated) {
            wrong.push(format!("{name}: {} went from {before:?} to {after:?}", breaks.name));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

pub fn all() -> Vec<NamedChange> {
    [joining(), disrupting(), deleting(), draining(), reacting()].into_iter().flatten().collect()
}

const JOIN: &str = "join.one_node";
const REPLACEMENT: &str = "replacement.slow_replacement";
const DELETION: &str = "finalizers.delete_running_claim";

fn is_deleting_claim(event: &Event) -> bool {
    matches!(event, Event::Claim(change) if change.object().meta.deleting.is_some())
}

fn is_termination(event: &Event) -> bool {
    matches!(event, Event::CloudCall(call) if call.action == "TerminateInstances")
}

fn fact(event: &Event) -> Option<&Fact> {
    let Event::Log(line) = event else { return None };
    line.fact.as_ref()
}

fn is_node(event: &Event, test: impl Fn(&Node) -> bool) -> bool {
    matches!(event, Event::Node(change) if test(change.object()))
}

fn joining() -> Vec<NamedChange> {
    vec![
        change(UNJOINED_CLAIM_REMOVED, "join.never_joins", "the timed-out claim is kept", |it| {
            it.halt_at(is_deleting_claim)
        }),
        change(CONDITIONS_IN_ORDER, JOIN, "Launched is never set", |it| {
            it.claims(|claim| _ = claim.conditions.0.remove(Conditions::LAUNCHED))
        }),
        change(PROGRESS_IS_KEPT, JOIN, "initialization wipes the provider id", |it| {
            it.claims(|claim| {
                claim.provider_id.take_if(|_| claim.conditions.is_true(Conditions::INITIALIZED));
            })
        }),
        change(ONE_INSTANCE_PER_CLAIM, REPLACEMENT, "both claims get the first instance", |it| {
            let mut first = None;
            it.claims(|claim| {
                if let Some(id) = &mut claim.provider_id {
                    *id = first.get_or_insert(id.clone()).clone()
                }
            });
        }),
        change(NODE_SYNCED_AT_REGISTRATION, JOIN, "the Node gets no finalizer", |it| {
            it.nodes(|node| node.meta.finalizers.clear())
        }),
        change(INITIALIZED_ONLY_WHEN_READY, JOIN, "the Node is never Ready", |it| {
            it.nodes(|node| node.conditions.0.clear())
        }),
        change(FINALIZER_BEFORE_LAUNCH, JOIN, "the claim gets no finalizer", |it| {
            it.claims(|claim| claim.meta.finalizers.clear())
        }),
    ]
}

fn disrupting() -> Vec<NamedChange> {
    vec![
        change(REPLACEMENT_BEFORE_DRAIN, REPLACEMENT, "the replacement never initializes", |it| {
            let mut old = None;
            it.claims(|claim| {
                if *old.get_or_insert(claim.meta.name.clone()) != claim.meta.name {
                    claim.conditions.0.remove(Conditions::INITIALIZED);
                }
            });
        }),
        change(
            FAILED_COMMAND_SPARES_NODE,
            "replacement.replacement_never_joins",
            "the taint stays",
            |it| {
                let is_tainted = |node: &Node| node.has_taint(keys::DISRUPTED_TAINT);
                it.halt_after(
                    |event| is_node(event, is_tainted),
                    |event| is_node(event, |node| !is_tainted(node)),
                );
            },
        ),
        change(DRIFT_IS_ACTED_ON, REPLACEMENT, "no command is decided on", |it| {
            it.halt_at(|event| matches!(fact(event), Some(Fact::Decided(_))));
        }),
        change(
            TAINT_KEPT_WHILE_DELETING,
            "api_faults.node_delete_stalls",
            "the Node's delete lifts its taint",
            |it| {
                it.nodes(|node| node.taints.retain(|_| node.meta.deleting.is_none()));
            },
        ),
        change(BUDGET_RESPECTED, "budgets.drift_count", "the budget is one node", |it| {
            it.pools(|pool| pool.budgets[0].nodes = "1".into())
        }),
        change(PROTECTED_NODE_SPARED, REPLACEMENT, "the Node has do-not-disrupt", |it| {
            it.nodes(|node| opt_out(&mut node.meta, "true"))
        }),
        change(PROTECTED_POD_SPARES_NODE, REPLACEMENT, "the pods have do-not-disrupt", |it| {
            it.pods(|pod| opt_out(&mut pod.meta, "true"))
        }),
        change(ONLY_ELIGIBLE_DISRUPTED, REPLACEMENT, "the claim is never Drifted", |it| {
            it.claims(|claim| _ = claim.conditions.0.remove(Conditions::DRIFTED))
        }),
    ]
}

fn deleting() -> Vec<NamedChange> {
    vec![
        change(INSTANCE_ENDS_BEFORE_CLAIM, DELETION, "the instance runs on", |it| {
            it.remove(|event| matches!(event, Event::Instance(it) if it.state.is_terminating()));
        }),
        change(RELEASED_IN_ORDER, DELETION, "the Node stays", |it| {
            it.remove(|event| matches!(event, Event::Node(Change::Gone(_))))
        }),
        change(DELETION_FINISHES, DELETION, "the claim keeps its finalizer", |it| {
            it.halt_at(|event| matches!(event, Event::Claim(Change::Gone(_))))
        }),
        change(DELETION_HAS_CAUSE, "expiration.ignores_budget", "the claim never expires", |it| {
            it.claims(|claim| claim.expire_after = None)
        }),
        change(NOTHING_LEAKS, DELETION, "the claim stays", |it| {
            it.remove(|event| matches!(event, Event::Claim(Change::Gone(_))))
        }),
        change(TERMINATES_ONLY_RELEASED, DELETION, "the claim is never deleted", |it| {
            it.remove(is_deleting_claim)
        }),
    ]
}

fn draining() -> Vec<NamedChange> {
    vec![
        change(EVICTS_ONLY_FROM_TAINTED_NODE, DELETION, "the Node is never tainted", |it| {
            it.nodes(|node| node.taints.clear())
        }),
        change(
            DRAIN_TIERS_IN_ORDER,
            "termination.drain_tiers",
            "critical and ordinary pods swap",
            |it| {
                it.pods(|pod| {
                    pod.priority_class =
                        pod.priority_class.take().xor(Some("system-node-critical".into()));
                })
            },
        ),
        change(PROTECTED_POD_NOT_EVICTED, DELETION, "the pod has do-not-disrupt", |it| {
            it.pods(|pod| opt_out(&mut pod.meta, "true"))
        }),
        change(FORCED_DELETE_KEEPS_GRACE, "repair.not_ready", "deletes carry no grace", |it| {
            it.events(|event| {
                if let Event::ApiWrite(write) = event {
                    Arc::make_mut(write).grace_seconds = Some(0)
                }
            });
        }),
        change(DRAINED_BEFORE_TERMINATE, DELETION, "the pod never stops", |it| {
            it.remove(
                |event| matches!(event, Event::Pod(pod) if pod.object().meta.deleting.is_some()),
            );
        }),
    ]
}

fn reacting() -> Vec<NamedChange> {
    vec![
        change(
            INTERRUPTION_HANDLED,
            "interruption.spot_warning",
            "the warning deletes nothing",
            |it| it.halt_at(is_deleting_claim),
        ),
        change(
            INTERRUPTED_OFFERING_AVOIDED,
            "interruption.spot_warning",
            "every fleet asks for the first offering",
            |it| {
                let first = it.first(|event| match event {
                    Event::Instance(instance) => Some(instance.offering.clone()),
                    _ => None,
                });
                it.events(|event| {
                    if let Event::CloudCall(call) = event {
                        Arc::make_mut(call).offerings.push(first.clone())
                    }
                });
            },
        ),
        change(
            EXPIRED_CLAIM_DELETED,
            "expiration.ignores_budget",
            "the expired claim is kept",
            |it| it.halt_at(is_deleting_claim),
        ),
        change(
            DEAD_INSTANCE_CLAIM_COLLECTED,
            "collection.instance_vanishes",
            "the claim is kept",
            |it| it.halt_at(is_deleting_claim),
        ),
        change(
            STRAY_INSTANCE_COLLECTED,
            "collection.stray_instance",
            "the stray is not terminated",
            |it| {
                it.halt_at(is_termination);
            },
        ),
        change(
            CONTROLLER_STAYS_UP,
            "controller.killed_during_replacement",
            "the kill is a crash",
            |it| {
                it.events(|event| {
                    if let Event::Controller(ControllerEvent::Stopped { replica }) = event {
                        let (replica, status) = (replica.clone(), "exit status 2".into());
                        *event = Event::Controller(ControllerEvent::Crashed { replica, status });
                    }
                })
            },
        ),
        change(
            UPGRADE_LEAVES_NODES_ALONE,
            "upgrade.live_fleet",
            "the controller deletes a claim unasked",
            |it| {
                it.events(|event| {
                    if let Event::Script(Script::Delete { name, .. }) = event {
                        *event = Event::ApiWrite(
                            crate::story::write(Verb::Delete, "nodeclaims", name).into(),
                        );
                    }
                })
            },
        ),
        change(SCALING_RESUMES, JOIN, "the controller says that it is out of sync", |it| {
            let last = it.0.records.last_mut().unwrap();
            last.at += crate::story::secs(120);
            last.event =
                Event::Log(LogLine { fact: Some(Fact::OutOfSync), ..LogLine::default() }.into());
        }),
        change(SCENARIO_CHECKS, "budgets.drift_count", "a check is not met", |it| {
            it.events(|event| {
                if let Event::Script(Script::Check { met, .. }) = event {
                    *met = false
                }
            });
        }),
    ]
}
