use super::*;

pub fn examples() -> Vec<Examples> {
    vec![
        finalizer_before_launch(),
        instance_ends_before_claim(),
        released_in_order(),
        deletion_finishes(),
        deletion_finishes_offline(),
        deletion_completes(),
        deletion_has_cause(),
        nothing_leaks(),
    ]
}

fn deleted() -> Builder {
    draining().finish("a")
}

fn drained() -> Builder {
    draining().evict("web").at(42).exit("web")
}

fn finalizer_before_launch() -> Examples {
    let bare = live().claim("a", |claim, _| claim.meta.finalizers.clear()).launch("a");
    let without = |builder: Builder| builder.claim("a", |claim, _| claim.meta.finalizers.clear());
    let finalize = |builder: Builder| {
        builder
            .claim("a", |claim, _| claim.meta.finalizers.push(keys::TERMINATION_FINALIZER.into()))
    };
    let patched = |builder: Builder| builder.write(Verb::Patch, "nodeclaims", "a", None);
    let late = finalize(patched(without(live()).at(1).fleet("a").at(2))).bind("a", "a");
    let seen_at =
        |second| finalize(patched(without(live())).at(1).fleet("a").at(second)).bind("a", "a");
    let dump = offline().claim("a", |claim, _| {
        (claim.meta.finalizers, claim.provider_id) = ([].into(), provider_id("a"))
    });
    of(FINALIZER_BEFORE_LAUNCH)
        .holds("the watch shows it late", seen_at(2).end(10))
        .not_shown("the watch is far behind", seen_at(6).end(10))
        .breaks("it is added just after the launch", late.end(10))
        .breaks("the controller's patch drops it", without(patched(one_node().at(20))).end(30))
        .not_shown("someone else strips it", without(one_node().at(20)).end(30))
        .holds("a launch", one_node().end(10))
        .breaks_unless_stalled("a launch without it", bare, 10)
        .inconclusive("a dump lacks it", dump)
        .breaks_recorded(JOIN, "the claim gets no finalizer", |it| {
            it.claims(|claim| claim.meta.finalizers.clear())
        })
}

fn instance_ends_before_claim() -> Examples {
    let in_flight = || {
        live()
            .release("v1.0.4")
            .create("a")
            .at(1)
            .fleet("a")
            .at(2)
            .request_deletion("a")
            .at(3)
            .release_claim("a")
    };
    let left = || drained().release_node("a").release_claim("a");
    let polled = left().without(Source::CloudCalls).at(50).instance("a", InstanceState::Terminated);
    let dropped = one_node()
        .at(20)
        .write(Verb::Patch, "nodeclaims", "a", None)
        .claim("a", |claim, _| claim.meta.finalizers.clear());
    let patch = write(Verb::Patch, "nodeclaims/status", "a");
    let refusal = Event::ApiWrite(ApiWrite { status: 500, injected: true, ..patch }.into());
    of(INSTANCE_ENDS_BEFORE_CLAIM)
        .breaks("the controller had dropped the finalizer", dropped.at(40).strip_claim("a").end(60))
        .holds("a deletion", deleted().end(60))
        .not_shown("a real cloud is polled late", polled.end(100))
        .breaks_unless_stalled("the instance runs on", left(), 60)
        .breaks(
            "it is only shutting down",
            left().at(41).instance("a", InstanceState::ShuttingDown).end(60),
        )
        .breaks("the claim goes during the launch", in_flight().end(60))
        .not_shown(
            "a delete crosses the finalizer's addition",
            live().create("a").at(1).fleet("a").release_claim("a").end(60),
        )
        .not_shown("a restart forgot the launch", in_flight().at(2).stop_controller().end(60))
        .no_finding(
            "the launch was another claim's",
            in_flight().at(0).create("b").at(30).bind("b", "a").end(60),
        )
        .not_shown("a fault refuses the status write", in_flight().at(2).event(refusal).end(60))
        .not_shown("someone strips the finalizer", drained().at(50).strip_claim("a").end(60))
        .not_shown(
            "EC2 denies the instance",
            left().at(1).inject(Fault::StaleReads).fault_hits("i-a").end(60),
        )
        .breaks_recorded(DELETION, "the instance runs on", |it| {
            it.remove(|event| matches!(event, Event::Instance(it) if it.state.is_terminating()));
        })
}

fn released_in_order() -> Examples {
    let unregistered = live()
        .launch("a")
        .node("a", |_, _| {})
        .at(9)
        .request_deletion("a")
        .terminate("a")
        .release_claim("a");
    let stripped = one_node()
        .at(10)
        .write(Verb::Patch, "nodes", &node_of("a"), None)
        .at(11)
        .script(Script::Step("strip the Node's finalizer".into()))
        .instance("a", InstanceState::Terminated)
        .node("a", |node, _| node.meta.finalizers.clear())
        .step(|cluster, _| Event::Node(Change::Gone(cluster.nodes[&node_of("a")].clone())))
        .at(20)
        .delete("a")
        .release_claim("a");
    let node_goes_after = |seconds| {
        let bare = live().launch("a").register("a").after(seconds).release_node("a");
        bare.at(20).delete("a").terminate("a").after(1).release_claim("a")
    };
    of(RELEASED_IN_ORDER)
        .holds("the scenario strips a Node that the controller just patched", stripped.end(60))
        .holds("a deletion", deleted().end(60))
        .not_shown(
            "the Node's watch is late",
            drained().terminate("a").release_claim("a").at(44).release_node("a").end(60),
        )
        .breaks_unless_stalled(
            "the claim goes first",
            drained().terminate("a").release_claim("a"),
            60,
        )
        .breaks(
            "the Node goes before the instance",
            drained().release_node("a").at(50).terminate("a").end(60),
        )
        .no_finding("the claim never registered", unregistered.end(60))
        .not_shown("the Node is deleted as it gets its finalizer", node_goes_after(0).end(60))
        .breaks("the Node goes past a finalizer that it had for long", node_goes_after(9).end(60))
        .breaks_recorded(DELETION, "the Node stays", |it| {
            it.remove(|event| matches!(event, Event::Node(Change::Gone(_))))
        })
}

fn rejection(error: &str) -> LogLine {
    LogLine { error: Some(error.into()), ..line("a", Fact::FinalizerRejected) }
}

fn deletion_finishes() -> Examples {
    let stuck = || drained().terminate("a").release_node("a");
    let held = || draining().at(6).pod_budget(0);
    let lingering = draining()
        .release("v1.0.4")
        .at(6)
        .grace_period("a", 20)
        .at(30)
        .pod("web", |pod, now| pod.meta.deleting = Some(now + secs(3600)));
    let refused = || {
        stuck()
            .at(42)
            .inject(Fault::api_request(
                Verb::Patch,
                "nodeclaims",
                FaultEffect::refuse(500, "InternalError"),
            ))
            .fault_hits("a")
            .at(80)
            .fault_hits("a")
    };
    let of_another = stuck()
        .inject(Fault::api_request(Verb::Patch, "nodeclaims", FaultEffect::HoldRequest))
        .fault_hits("b");
    let of_the_queue = stuck()
        .inject(Fault::cloud_call("ReceiveMessage", FaultEffect::HoldRequest))
        .fault_hits("ReceiveMessage");
    let held_call = stuck()
        .inject(Fault::cloud_call("DescribeInstances", FaultEffect::HoldRequest))
        .fault_hits("i-a");
    of(DELETION_FINISHES)
        .breaks("a fault holds up only another claim", of_another.end(100))
        .breaks("a fault holds up only the queue", of_the_queue.end(100))
        .holds("a deletion", deleted().end(60))
        .holds("a budget holds it for long", held().at(500).pod_budget(1).finish("a").end(600))
        .not_shown("a fault holds it up", held_call.at(300).heal().release_claim("a").end(400))
        .breaks_unless_stalled("the finalizer stays", stuck(), 100)
        .breaks(
            "a short stall does not hide it",
            stuck().at(60).event(Event::Stall(secs(5))).end(100),
        )
        .breaks("nothing is evicted", draining().end(100))
        .breaks("a budget outlasts the deadline", held().grace_period("a", 20).end(120))
        .breaks("a terminating pod outlasts the deadline", lingering.end(120))
        .breaks("the back-off is over", refused().end(200))
        .not_shown("the controller backs off", refused().end(160))
        .no_finding("a budget holds it", held().end(600))
        .no_finding(
            "the instance is shutting down",
            drained().instance("a", InstanceState::ShuttingDown).end(600),
        )
        .breaks_recorded(DELETION, "the claim keeps its finalizer", |it| {
            it.halt_at(|event| matches!(event, Event::Claim(Change::Gone(_))))
        })
}

fn deletion_finishes_offline() -> Examples {
    let dump = |second| {
        offline().at(second).claim("a", |claim, _| {
            (claim.meta.deleting, claim.termination_grace) = (Some(time(0)), Some(secs(600)));
            claim.requests.insert("memory".into(), "12884901000".into());
        })
    };
    of(DELETION_FINISHES)
        .breaks(
            "the removal is invalid",
            offline().log(rejection("spec: Invalid value: spec is immutable")),
        )
        .no_finding(
            "a stale patch is refused",
            offline().log(rejection("no new finalizers can be added")),
        )
        .breaks("a dump is past the deadline", dump(601))
        .inconclusive("a dump has no clock", dump(0).header(|it| it.clockless = true))
}

fn deletion_completes() -> Examples {
    let complaint = || LogLine { claim: None, ..line("", Fact::DeletionWaitExceeded) };
    let complaints = |times: i64, apart: i64| {
        (0..times).fold(offline(), |builder, n| builder.at(n * apart).log(complaint()))
    };
    let tainted = || offline().log(line("a", Fact::TerminationStarted));
    of(DELETION_COMPLETES)
        .holds("a deletion", deleted().end(60))
        .breaks_unless_stalled("a budget holds it", draining().at(6).pod_budget(0), 200)
        .breaks(
            "a log shows it take an hour",
            tainted().at(3600).log(line("a", Fact::NodeReleased)),
        )
        .inconclusive("a log is silent for an hour", tainted().at(3600).log(LogLine::default()))
        .breaks("the controller keeps waiting", complaints(5, 575))
        .inconclusive("the controller waited now and then", complaints(5, 7200))
}

fn deletion_has_cause() -> Examples {
    let unlaunched = || live().release("v1.0.4").create("a").at(10).delete("a");
    let refusal = |code: &'static str| {
        unlaunched().at(9).call("CreateFleet", "a", move |call| {
            (call.outcome, call.instances) = (CallOutcome::Refused { code: code.into() }, vec![]);
        })
    };
    let by_controller = || one_node().at(700).delete("a");
    let unready_for =
        |seconds: i64| one_node().at(2000).delete("a").after(-seconds).ready("a", Status::False);
    let shrunk_to =
        |count| by_controller().at(0).join("b").pool(move |it| it.replicas = Some(count));
    of(DELETION_HAS_CAUSE)
        .holds("on request", deleted().end(60))
        .holds(
            "by someone else",
            one_node().at(20).claim("a", |it, now| it.meta.deleting = Some(now)).end(60),
        )
        .holds(
            "by someone else, and by the controller after them",
            one_node()
                .at(20)
                .claim("a", |it, now| it.meta.deleting = Some(now))
                .at(40)
                .delete("a")
                .end(60),
        )
        .holds("no capacity", unlaunched().at(9).log(line("a", Fact::LaunchFailed)).end(60))
        .not_shown("some fleet had no capacity", refusal("InsufficientInstanceCapacity").end(60))
        .holds("a repair", unready_for(1800).gates(&["NodeRepair"]).end(2010))
        .not_shown("repair may have been on", unready_for(1800).end(2010))
        .breaks("repair is off", unready_for(1800).gates(&[]).end(2010))
        .breaks("a repair after 11 minutes", unready_for(660).gates(&["NodeRepair"]).end(2010))
        .holds("a static pool has a surplus", shrunk_to(1).end(710))
        .breaks("a static pool has no surplus", shrunk_to(2).end(710))
        .holds(
            "a lost instance",
            by_controller().at(600).instance("a", InstanceState::Terminated).end(710),
        )
        .holds(
            "a deleted pool",
            by_controller().pool(|it| it.meta.deleting = Some(time(700))).end(710),
        )
        .breaks_unless_stalled("out of the blue", by_controller(), 710)
        .breaks("a repair too early", by_controller().at(600).ready("a", Status::False).end(710))
        .breaks(
            "EC2 denies a Ready node",
            by_controller().at(1).inject(Fault::StaleReads).fault_hits("i-a").end(710),
        )
        .breaks("an error that is retried", refusal("InternalError").end(60))
        .inconclusive("nobody saw who did it", by_controller().without(Source::ApiWrites).end(710))
        .breaks_recorded("expiration.ignores_budget", "the claim never expires", |it| {
            it.claims(|claim| claim.expire_after = None)
        })
}

fn nothing_leaks() -> Examples {
    let settled = |builder: Builder| builder.at(60).script(Script::Settled);
    let foreign = one_node().node("other", |node, _| node.meta.labels.clear());
    of(NOTHING_LEAKS)
        .holds("one of each, beside a foreign Node", settled(foreign).end(60))
        .holds("nothing is left", settled(deleted()).end(60))
        .breaks_unless_stalled("an instance is left", settled(one_node().fleet("b")), 60)
        .breaks("a Node is left", settled(drained().terminate("a").release_claim("a")).end(60))
        .inconclusive("a claim may yet join", settled(live().launch("a")).end(60))
        .breaks("a claim never joined", live().launch("a").at(990).script(Script::Settled).end(990))
        .breaks(
            "a claim has no instance",
            settled(one_node().instance("a", InstanceState::Terminated)).end(60),
        )
        .no_finding("the cluster never settled", one_node().fleet("b").end(60))
        .breaks_recorded(DELETION, "the claim stays", |it| {
            it.remove(|event| matches!(event, Event::Claim(Change::Gone(_))))
        })
}
