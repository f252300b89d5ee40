use super::*;

pub fn examples() -> Vec<Examples> {
    vec![
        instance_joins(),
        instance_joins_offline(),
        node_initializes(),
        unjoined_claim_removed(),
        conditions_in_order(),
        progress_is_kept(),
        one_instance_per_claim(),
        node_synced_at_registration(),
        initialized_only_when_ready(),
    ]
}

fn launched() -> Builder {
    live().launch("a")
}

fn registered() -> Builder {
    launched().at(3).register("a")
}

fn backdated(builder: Builder, condition: &'static str, seconds: i64) -> Builder {
    let builder = builder.at(10).script(Script::Backdate {
        kind: Kind::Claim,
        name: "a".into(),
        by: secs(seconds),
    });
    builder.claim("a", move |it, _| {
        set(&mut it.conditions, condition, Status::Unknown, time(-seconds))
    })
}

fn timed_out() -> Builder {
    backdated(launched(), Conditions::REGISTERED, 900)
}

/// A dump, taken at that second, of a claim that was launched at second 0.
fn dump(second: i64, edit: impl Fn(&mut Claim) + 'static) -> Builder {
    offline().at(second).claim("a", move |claim, _| {
        (claim.meta.created, claim.provider_id) = (Some(time(0)), provider_id("a"));
        set(&mut claim.conditions, Conditions::LAUNCHED, Status::True, time(0));
        set(&mut claim.conditions, Conditions::REGISTERED, Status::Unknown, time(0));
        edit(claim);
    })
}

fn instance_joins() -> Examples {
    let died = launched().at(2).instance("a", InstanceState::Terminated).at(3).delete("a");
    of(INSTANCE_JOINS)
        .holds("it registers", registered().end(10))
        .breaks_unless_stalled("no kubelet starts", launched(), 70)
        .breaks("the Node is never registered", launched().node("a", |_, _| {}).end(70))
        .breaks("it times out first", timed_out().at(11).delete("a").end(20))
        .breaks("it dies at boot", died.end(20))
        .breaks("it joins too late", launched().at(100).register("a").end(110))
        .inconclusive(
            "the run stops early",
            launched().at(20).script(Script::End(Ending::Interrupted)),
        )
        .not_shown("the scenario deletes it", launched().at(5).request_deletion("a").end(200))
        .not_shown("the controller is down", launched().at(5).stop_controller().end(200))
}

fn instance_joins_offline() -> Examples {
    let logged = || {
        offline()
            .log(line("a", Fact::Created { replacement: false }))
            .at(2)
            .log(line("a", Fact::Launched { replacement: false }))
    };
    let released =
        || line("a", Fact::ClaimReleased { launched: Some(true), registered: Some(false) });
    of(INSTANCE_JOINS)
        .holds("a log shows it register", logged().at(30).log(line("a", Fact::Registered)))
        .breaks("a log shows it go at the timeout", logged().at(901).log(released()))
        .inconclusive("a log shows it go early", logged().at(60).log(released()))
        .inconclusive("a log is silent for an hour", logged().at(3600).log(LogLine::default()))
        .breaks("a dump shows it after an hour", dump(3600, |_| {}))
        .breaks(
            "a dump shows it deleted at the timeout",
            dump(910, |claim| {
                set(&mut claim.conditions, Conditions::LAUNCHED, Status::True, time(2));
                claim.meta.deleting = Some(time(900));
            }),
        )
        .inconclusive("a dump has no clock", dump(0, |_| {}).header(|it| it.clockless = true))
        .inconclusive(
            "only a log goes on after the dump",
            dump(60, |_| {}).at(3600).log(LogLine::default()),
        )
}

fn node_initializes() -> Examples {
    let row = |age, status| {
        dump(age, move |claim| {
            (claim.meta.uid, claim.node) = (String::new(), Some(node_of("a")));
            let ready = Condition { status, ..Condition::default() };
            claim.conditions = Conditions([(Conditions::READY.into(), ready)].into());
        })
    };
    of(NODE_INITIALIZES)
        .holds("it turns Ready", one_node().end(10))
        .breaks_unless_stalled("it stays not Ready", registered(), 100)
        .breaks("a table shows it after two days", row(172_800, Status::False))
        .inconclusive("a table may be showing its deletion", row(172_800, Status::Unknown))
        .inconclusive("a table shows it after 20 minutes", row(1200, Status::False))
        .not_shown("the scenario deletes it", registered().at(9).request_deletion("a").end(200))
}

fn unjoined_claim_removed() -> Examples {
    let unlaunched = || backdated(live().create("a"), Conditions::LAUNCHED, 300);
    of(UNJOINED_CLAIM_REMOVED)
        .holds("it is deleted", timed_out().at(12).delete("a").end(60))
        .holds("an unlaunched claim is deleted", unlaunched().at(12).delete("a").end(60))
        .breaks_unless_stalled("it is kept", timed_out(), 50)
        .breaks("an unlaunched claim is kept", unlaunched().end(110))
        .breaks("a dump shows it after an hour", dump(3600, |_| {}))
        .no_finding("a back-dated time counts from its writing", timed_out().end(40))
        .no_finding("v1.6 has no launch timeout", unlaunched().release("v1.6.2").end(200))
        .no_finding("v1.0 misses the back-dating", timed_out().release("v1.0.4").end(200))
        .breaks_recorded("join.never_joins", "the timed-out claim is kept", |it| {
            it.halt_at(is_deleting_claim)
        })
}

fn conditions_in_order() -> Examples {
    let refused = launched().release("v1.0.4").claim("a", |claim, _| {
        let reason = "UnregisteredTaintNotFound".into();
        let condition = Condition { status: Status::False, reason, ..Condition::default() };
        claim.conditions.0.insert(Conditions::REGISTERED.into(), condition);
    });
    let fragment = dump(0, |claim| {
        (claim.meta.uid, claim.conditions) = Default::default();
        set(&mut claim.conditions, Conditions::INITIALIZED, Status::True, time(0));
    });
    of(CONDITIONS_IN_ORDER)
        .holds("a join", one_node().end(10))
        .breaks("an unregistered claim is initialized", refused.at(5).initialize("a").end(10))
        .no_finding("a fragment shows one condition", fragment)
        .breaks_recorded(JOIN, "Launched is never set", |it| {
            it.claims(|claim| _ = claim.conditions.0.remove(Conditions::LAUNCHED))
        })
}

fn progress_is_kept() -> Examples {
    let regressed = || {
        one_node().at(10).claim("a", |it, now| {
            set(&mut it.conditions, Conditions::REGISTERED, Status::Unknown, now)
        })
    };
    of(PROGRESS_IS_KEPT)
        .holds("a join", one_node().end(10))
        .not_shown(
            "a stale write is put right",
            regressed().at(12).mark("a", Conditions::REGISTERED).end(60),
        )
        .breaks_unless_stalled("Registered is lost", regressed(), 60)
        .breaks("the instance changes", one_node().at(10).bind("a", "b").end(60))
        .breaks_recorded(JOIN, "initialization wipes the provider id", |it| {
            it.claims(|claim| {
                claim.provider_id.take_if(|_| claim.conditions.is_true(Conditions::INITIALIZED));
            })
        })
}

fn one_instance_per_claim() -> Examples {
    let twice = || {
        live().release("v1.4.0").create("a").at(1).fleet("lost").at(90).fleet("a").bind("a", "a")
    };
    let beside = twice().at(0).create("b").at(95).bind("b", "lost");
    let unnamed =
        || live().create("a").at(1).fleet("lost").at(100).request_deletion("a").release_claim("a");
    of(ONE_INSTANCE_PER_CLAIM)
        .holds("one launch", launched().end(10))
        .not_shown(
            "a restart forgets a launch",
            twice().at(5).stop_controller().start_controller().end(100),
        )
        .holds("the first launch was another claim's", beside.end(100))
        .breaks_unless_stalled("a second launch", twice(), 100)
        .holds("the claim goes without naming its one launch", unnamed().end(110))
        .breaks("the claim goes without naming either", unnamed().at(90).fleet("b").end(110))
        .breaks("two claims share one", launched().create("b").bind("b", "a").end(10))
        .breaks_recorded(REPLACEMENT, "both claims get the first instance", |it| {
            let mut first = None;
            it.claims(|claim| {
                if let Some(id) = &mut claim.provider_id {
                    *id = first.get_or_insert(id.clone()).clone()
                }
            });
        })
}

fn node_synced_at_registration() -> Examples {
    let versioned = |node_version| {
        let claim = launched().node("a", |_, _| {}).at(5).claim("a", |it, now| {
            it.meta.resource_version = Some(8);
            set(&mut it.conditions, Conditions::REGISTERED, Status::True, now);
        });
        claim
            .at(6)
            .node("a", move |it, _| it.meta.resource_version = Some(node_version))
            .register("a")
    };
    let unsynced = || launched().node("a", |_, _| {}).at(5).mark("a", Conditions::REGISTERED);
    of(NODE_SYNCED_AT_REGISTRATION)
        .holds("its version is the lower", versioned(7).end(20))
        .breaks("its version is the higher", versioned(9).end(20))
        .not_shown("the Node's watch is late", unsynced().at(7).register("a").end(20))
        .breaks_unless_stalled("the Node is untouched", unsynced(), 20)
        .inconclusive("the Node's watch has a gap", unsynced().at(15).gap(Source::Nodes, 4).end(20))
        .inconclusive("the history ends at once", unsynced().end(6))
        .breaks_recorded(JOIN, "the Node gets no finalizer", |it| {
            it.nodes(|node| node.meta.finalizers.clear())
        })
}

fn initialized_only_when_ready() -> Examples {
    let tainted = |key, effect| {
        registered()
            .node("a", move |it, _| it.taints.push(taint(key, effect)))
            .at(9)
            .initialize("a")
    };
    let not_ready = || tainted("node.kubernetes.io/not-ready", TaintEffect::NoExecute);
    let starting = tainted("cni", TaintEffect::NoSchedule)
        .at(0)
        .claim("a", |it, _| it.startup_taints.push(taint("cni", TaintEffect::NoSchedule)));
    let second_is_left = tainted("csi", TaintEffect::NoSchedule).at(0).claim("a", |it, _| {
        it.startup_taints = ["cni", "csi"].map(|key| taint(key, TaintEffect::NoSchedule)).into()
    });
    of(INITIALIZED_ONLY_WHEN_READY)
        .not_shown(
            "the Node's watch may be late",
            registered()
                .at(9)
                .mark("a", Conditions::INITIALIZED)
                .at(11)
                .ready("a", Status::True)
                .end(20),
        )
        .not_shown("a watch was lost meanwhile", one_node().at(6).gap(Source::Nodes, 4).end(20))
        .holds("the Node is Ready", one_node().end(20))
        .holds("v1.6 ignores not-ready:NoExecute", not_ready().release("v1.6.2").end(20))
        .breaks_unless_stalled(
            "the Node is not Ready",
            registered().at(9).mark("a", Conditions::INITIALIZED),
            20,
        )
        .breaks("an ephemeral taint is left", not_ready().end(20))
        .breaks("a startup taint is left", starting.end(20))
        .breaks("the second of two startup taints is left", second_is_left.end(20))
        .breaks_recorded(JOIN, "the Node is never Ready", |it| {
            it.nodes(|node| node.conditions.0.clear())
        })
}
