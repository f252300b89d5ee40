use super::*;

pub fn examples() -> Vec<Examples> {
    vec![interruption_handled(), interrupted_offering_avoided(), notices_are_acted_on()]
}

fn notified(notice: Notice) -> Builder {
    one_node().at(20).notice(notice)
}

fn warned() -> Builder {
    notified(Notice::SpotWarning(instance_of("a")))
}

fn interruption_handled() -> Examples {
    let advised = || notified(Notice::Rebalance(instance_of("a"))).consume();
    let garbled = || notified(Notice::Other { body: "{".into() });
    let unheard =
        QueueEvent::Sent { message: "m1".into(), notice: Notice::SpotWarning(instance_of("a")) };
    let early = live()
        .create("a")
        .fleet("a")
        .notice(Notice::SpotWarning(instance_of("a")))
        .consume()
        .at(1)
        .bind("a", "a");
    let routine =
        Notice::StateChange { instance: instance_of("a"), state: InstanceState::Terminated };
    let logged = || offline().log(line("a", Fact::Interrupted(Interruption::Spot)));
    of(INTERRUPTION_HANDLED)
        .holds("a spot warning", warned().at(21).delete("a").consume().end(100))
        .holds("a rebalance notice", advised().end(100))
        .holds("a malformed message", garbled().consume().end(100))
        .holds("a log shows it gone", logged().at(90).log(line("a", Fact::NodeReleased)))
        .breaks_unless_stalled("a warning is dropped", warned().consume(), 100)
        .breaks("a rebalance notice deletes", advised().at(21).delete("a").end(100))
        .breaks("a message stays", garbled().end(100))
        .inconclusive("a log ends too soon", logged())
        .no_finding("there is no queue", one_node().at(20).event(Event::Queue(unheard)).end(100))
        .not_shown("the claim did not name the instance yet", early.end(100))
        .no_finding(
            "a termination sends its notice",
            draining().finish("a").notice(routine).consume().end(100),
        )
        .breaks_recorded("interruption.spot_warning", "the warning deletes nothing", |it| {
            it.halt_at(is_deleting_claim)
        })
}

fn interrupted_offering_avoided() -> Examples {
    let handled = || warned().delete("a").consume();
    let asked = |second| {
        handled().at(second).call("CreateFleet", "b", |it| it.offerings = vec![offering()])
    };
    of(INTERRUPTED_OFFERING_AVOIDED)
        .holds("the next fleet avoids it", handled().at(22).launch("b").end(40))
        .breaks_unless_stalled("the next fleet asks for it", asked(23), 40)
        .not_shown(
            "the launch was in flight",
            asked(23).at(19).create("b").at(24).bind("b", "b").end(40),
        )
        .not_shown(
            "the controller restarted",
            asked(30).at(25).stop_controller().start_controller().end(40),
        )
        .not_shown("a stale watch lost the warning", lost_until_the_shutdown().end(150))
        .no_finding("three minutes have passed", asked(201).end(210))
        .breaks_recorded(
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
        )
}

fn lost_until_the_shutdown() -> Builder {
    let stale = Fault::api_request(Verb::Watch, "nodeclaims", FaultEffect::HoldRequest);
    let lost = warned().consume().at(0).inject(stale).fault_hits("nodeclaims").at(22).heal();
    let state = InstanceState::ShuttingDown;
    let handled = lost.at(139).notice(Notice::StateChange { instance: instance_of("a"), state });
    handled
        .at(140)
        .delete("a")
        .at(142)
        .call("CreateFleet", "b", |it| it.offerings = vec![offering()])
}

fn notices_are_acted_on() -> Examples {
    let draining = || warned().consume().delete("a").begin_drain("a");
    let taken = |builder: Builder, second| {
        builder.at(second).instance("a", InstanceState::Terminated).ready("a", Status::Unknown)
    };
    let slow_to_stop = || taken(draining().evict("web"), 140);
    of(NOTICES_ARE_ACTED_ON)
        .holds("the node is drained", draining().finish("a").end(200))
        .holds("a reclaimed node goes", slow_to_stop().at(200).release_node("a").end(400))
        .breaks_unless_stalled("the warning is lost", warned().consume(), 150)
        .breaks("a budget holds the drain", taken(draining().pod_budget(0), 140).end(150))
        .breaks("a reclaimed node lingers", slow_to_stop().end(400))
        .not_shown("the instance ends at once", taken(draining(), 21).end(60))
        .no_finding("the scenario ends first", draining().end(60))
}
