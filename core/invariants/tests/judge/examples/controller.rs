use super::*;

pub fn examples() -> Vec<Examples> {
    vec![controller_stays_up(), scaling_resumes(), upgrade_leaves_nodes_alone(), scenario_checks()]
}

fn controller_stays_up() -> Examples {
    let crash =
        ControllerEvent::Crashed { replica: "karpenter".into(), status: "exit status 2".into() };
    let crashed = || live().at(20).event(Event::Controller(crash.clone()));
    let cut_off = Fault::api_request(Verb::Update, "leases", Disturbance::HoldRequest);
    of(CONTROLLER_STAYS_UP)
        .holds(
            "the scenario restarts it",
            live().at(9).stop_controller().start_controller().end(30),
        )
        .breaks_unless_stalled("it crashes", crashed(), 30)
        .silent("a fault cuts it off", crashed().at(5).inject(cut_off).strike("lease").end(30))
}

fn scaling_resumes() -> Examples {
    let complaint = || LogLine { claim: None, ..line("", Fact::OutOfSync) };
    let lost = || live().at(30).create("a").at(31).strip_claim("a");
    let stuck = || lost().at(100).log(complaint());
    let held = Fault::api_request(Verb::Watch, "nodeclaims", Disturbance::HoldRequest);
    of(SCALING_RESUMES)
        .holds("another claim follows", lost().at(40).join("b").end(60))
        .breaks_unless_stalled("it waits for a claim that has gone", stuck(), 110)
        .silent("it has only just gone", lost().at(65).log(complaint()).end(70))
        .silent("a claim has no instance", live().create("a").at(100).log(complaint()).end(110))
        .silent("its watch is held", stuck().at(30).inject(held).strike("nodeclaims").end(110))
        .silent("other claims may be unrecorded", stuck().without(Source::ApiWrites).end(110))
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
    let drifted = || upgraded().mark("a", Conditions::DRIFTED);
    of(UPGRADE_LEAVES_NODES_ALONE)
        .holds("nothing changes", upgraded().end(60))
        .holds("the pool is edited", drifted().at(29).pool(|pool| pool.generation += 1).end(60))
        .breaks_unless_stalled("the node drifts", drifted(), 60)
        .breaks("the claim is deleted", upgraded().delete("a").end(60))
        .breaks(
            "the Node is disowned",
            upgraded().node("a", |it, _| it.meta.owners.clear()).end(60),
        )
}

fn scenario_checks() -> Examples {
    let checked = |story: Story, met| {
        let (what, seen) = ("the node is spot".into(), "on-demand".into());
        story.at(90).script(Script::Check { what, met, subjects: vec!["a".into()], seen })
    };
    let after_gap_until = |end| checked(live().at(end).gap(Source::Pods, end - 1), false);
    of(SCENARIO_CHECKS)
        .holds("it is met", checked(live(), true).end(90))
        .breaks_unless_stalled("it is not", checked(live(), false), 90)
        .unsure("a watch was just lost", after_gap_until(89).end(90))
        .breaks("a watch was lost long before", after_gap_until(2).end(90))
        .silent("there is none", live().end(1))
}
