use super::*;

pub fn examples() -> Vec<Examples> {
    vec![controller_stays_up(), scaling_resumes(), upgrade_leaves_nodes_alone(), scenario_checks()]
}

fn controller_stays_up() -> Examples {
    let crash =
        ControllerEvent::Crashed { replica: "karpenter".into(), status: "exit status 2".into() };
    let crashed = || live().at(20).event(Event::Controller(crash.clone()));
    let refusal =
        Fault::api_request(Verb::Create, "nodeclaims", FaultEffect::refuse(403, "Forbidden"));
    let failed_start = Script::End(Ending::Error { message: "it ended as it started".into() });
    let cut_off = Fault::api_request(Verb::Update, "leases", FaultEffect::HoldRequest);
    let panic = |fatal, value: &str| {
        let panic = Some(Panic { fatal, frames: vec![Frame::default()] });
        let details = Some(LogDetails { panic, ..LogDetails::default() }.into());
        LogLine {
            message: "panic".into(),
            error: Some(value.into()),
            details,
            ..LogLine::default()
        }
    };
    let started = || offline().start_controller();
    of(CONTROLLER_STAYS_UP)
        .breaks("a log shows a crash", started().log(panic(true, "runtime error: nil pointer")))
        .no_finding("a log shows a refusal to start", started().log(panic(true, "no cluster name")))
        .inconclusive("it recovers from a panic", live().log(panic(false, "runtime error")).end(30))
        .breaks(
            "a fault spares its Lease",
            crashed().at(19).inject(refusal).fault_hits("nodeclaims").end(30),
        )
        .no_finding(
            "it cannot start",
            live().at(-1).event(Event::Controller(crash.clone())).at(0).script(failed_start),
        )
        .holds(
            "the scenario restarts it",
            live().at(9).stop_controller().start_controller().end(30),
        )
        .breaks_unless_stalled("it crashes", crashed(), 30)
        .not_shown(
            "a fault cuts it off",
            crashed().at(5).inject(cut_off).fault_hits("lease").end(30),
        )
        .breaks_recorded("controller.killed_during_replacement", "the kill is a crash", |it| {
            it.events(|event| {
                if let Event::Controller(ControllerEvent::Stopped { replica }) = event {
                    let (replica, status) = (replica.clone(), "exit status 2".into());
                    *event = Event::Controller(ControllerEvent::Crashed { replica, status });
                }
            })
        })
}

fn scaling_resumes() -> Examples {
    let complaint = || LogLine { claim: None, ..line("", Fact::OutOfSync) };
    let lost = || live().at(30).create("a").at(31).strip_claim("a");
    let stuck = || lost().at(100).log(complaint());
    let held = Fault::api_request(Verb::Watch, "nodeclaims", FaultEffect::HoldRequest);
    of(SCALING_RESUMES)
        .holds("another claim follows", lost().at(40).join("b").end(60))
        .breaks_unless_stalled("it waits for a claim that has gone", stuck(), 110)
        .no_finding("it has only just gone", lost().at(65).log(complaint()).end(70))
        .no_finding("a claim has no instance", live().create("a").at(100).log(complaint()).end(110))
        .no_finding(
            "its watch is held",
            stuck().at(30).inject(held).fault_hits("nodeclaims").end(110),
        )
        .no_finding("other claims may be unrecorded", stuck().without(Source::ApiWrites).end(110))
        .breaks_recorded(JOIN, "the controller says that it is out of sync", |it| {
            let last = it.0.records.last_mut().unwrap();
            last.at += secs(120);
            last.event =
                Event::Log(LogLine { fact: Some(Fact::OutOfSync), ..LogLine::default() }.into());
        })
}

fn upgrade_leaves_nodes_alone() -> Examples {
    let upgraded = || {
        one_node()
            .at(20)
            .script(Script::Act(Action::UpgradeController))
            .stop_controller()
            .start_controller()
            .at(30)
    };
    let drifted = || upgraded().drift("a", "NodePoolDrifted");
    let hashed = |builder: Builder, hash: &'static str| {
        builder.pool(|it| {
            _ = it.meta.annotations.insert("karpenter.sh/nodepool-hash".into(), hash.into())
        })
    };
    let edited = || hashed(drifted().at(0), "1").at(29).pool(|pool| pool.generation += 1);
    of(UPGRADE_LEAVES_NODES_ALONE)
        .holds("nothing changes", upgraded().end(60))
        .holds("new CRDs end a watch", upgraded().at(21).gap(Source::Claims, 19).end(60))
        .not_shown("the pool is edited", hashed(edited(), "2").end(60))
        .breaks("only the pool's budget is edited", edited().end(60))
        .breaks(
            "only the new release's hash differs",
            hashed(hashed(drifted().at(0), "1").at(29), "2").end(60),
        )
        .breaks(
            "an image is published",
            drifted().at(25).script(Script::Act(Action::PublishImage)).end(60),
        )
        .breaks_unless_stalled("the node drifts", drifted(), 60)
        .breaks("the claim is deleted", upgraded().delete("a").end(60))
        .breaks(
            "the Node is disowned",
            upgraded().node("a", |it, _| it.meta.owners.clear()).end(60),
        )
        .breaks_recorded("upgrade.live_fleet", "the controller deletes a claim unasked", |it| {
            it.events(|event| {
                if let Event::Script(Script::Delete { name, .. }) = event {
                    *event = Event::ApiWrite(write(Verb::Delete, "nodeclaims", name).into());
                }
            })
        })
}

fn scenario_checks() -> Examples {
    let checked = |builder: Builder, met| {
        let (what, seen) = ("the node is spot".into(), "on-demand".into());
        builder.at(90).script(Script::Check { what, met, subjects: vec!["a".into()], seen })
    };
    let after_gap_until = |end| checked(live().at(end).gap(Source::Pods, end - 1), false);
    of(SCENARIO_CHECKS)
        .holds("it is met", checked(live(), true).end(90))
        .breaks_unless_stalled("it is not", checked(live(), false), 90)
        .inconclusive("a watch was just lost", after_gap_until(89).end(90))
        .breaks("a watch was lost long before", after_gap_until(2).end(90))
        .no_finding("there is none", live().end(1))
        .breaks_recorded("budgets.drift_count", "a check is not met", |it| {
            it.events(|event| {
                if let Event::Script(Script::Check { met, .. }) = event {
                    *met = false
                }
            });
        })
}
