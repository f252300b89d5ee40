use super::*;

pub fn examples() -> Vec<Examples> {
    vec![
        evicts_only_from_tainted_node(),
        drain_tiers_in_order(),
        protected_pod_not_evicted(),
        forced_delete_keeps_grace(),
        drained_before_terminate(),
        terminates_only_released(),
    ]
}

/// The deadline is at second 140, so `web` may be deleted from 110.
fn with_deadline() -> Builder {
    draining().at(6).grace_period("a", 100)
}

fn evicts_only_from_tainted_node() -> Examples {
    let by_anyone = one_node()
        .without(Source::ApiWrites)
        .pod("web", |pod, _| pod.disruption_reason = Some("EvictionByEvictionAPI".into()));
    of(EVICTS_ONLY_FROM_TAINTED_NODE)
        .holds("a drain", draining().finish("a").end(60))
        .breaks_unless_stalled("the Node is only tainted", replacing().evict("web"), 60)
        .not_shown("anyone could have evicted it", by_anyone.end(60))
        .breaks_recorded(DELETION, "the Node is never tainted", |it| {
            it.nodes(|node| node.taints.clear())
        })
}

fn drain_tiers_in_order() -> Examples {
    let slow_app = || draining().evict("web").at(60).exit("web").at(6).run_daemon("agent", "a");
    let just_bound = || {
        live()
            .join("a")
            .run_daemon("agent", "a")
            .at(39)
            .run("web", "a")
            .at(40)
            .request_deletion("a")
            .begin_drain("a")
    };
    let with_critical = |class: &'static str| {
        let critical = move |pod: &mut Pod, _| pod.priority_class = Some(class.into());
        draining()
            .evict("web")
            .at(6)
            .pod("dns", critical)
            .run("dns", "a")
            .at(41)
            .evict("dns")
            .end(70)
    };
    let tolerant = draining()
        .at(4)
        .pod("web", |pod, _| pod.tolerates_disruption = true)
        .run_daemon("agent", "a");
    of(DRAIN_TIERS_IN_ORDER)
        .not_shown("the app has only just been bound", just_bound().at(41).evict("agent").end(70))
        .breaks(
            "the controller has evicted that new app",
            just_bound().evict("web").at(41).evict("agent").end(70),
        )
        .breaks(
            "the controller has evicted a daemon that is newer than that app",
            one_node()
                .at(38)
                .run("api", "a")
                .at(39)
                .run_daemon("agent", "a")
                .at(40)
                .request_deletion("a")
                .begin_drain("a")
                .evict("web")
                .exit("web")
                .at(41)
                .evict("agent")
                .end(70),
        )
        .breaks("a node-critical pod goes with the app", with_critical("system-node-critical"))
        .breaks(
            "a cluster-critical pod goes with the app",
            with_critical("system-cluster-critical"),
        )
        .breaks("the daemon goes a second early", slow_app().at(59).evict("agent").end(70))
        .holds("the daemon goes last", slow_app().at(61).evict("agent").end(70))
        .breaks_unless_stalled(
            "the daemon goes with the app",
            slow_app().release("v1.0.4").at(41).evict("agent"),
            70,
        )
        .no_finding(
            "the daemon is deleted for the deadline",
            slow_app().at(41).force_delete("agent", 5).end(70),
        )
        .no_finding("the app is never awaited", tolerant.at(41).evict("agent").end(70))
        .breaks_recorded("termination.drain_tiers", "critical and ordinary pods swap", |it| {
            it.pods(|pod| {
                pod.priority_class =
                    pod.priority_class.take().xor(Some("system-node-critical".into()));
            })
        })
}

fn protected_pod_not_evicted() -> Examples {
    let protected = |value| {
        with_deadline().at(6).pod("web", move |pod, _| set_do_not_disrupt(&mut pod.meta, value))
    };
    let too_late = draining()
        .at(45)
        .pod("web", |pod, _| set_do_not_disrupt(&mut pod.meta, "true"))
        .at(50)
        .evict("web");
    of(PROTECTED_POD_NOT_EVICTED)
        .holds(
            "it is deleted for the deadline",
            protected("true").at(110).force_delete("web", 30).end(150),
        )
        .holds("its duration lapses", protected("1m").at(66).evict("web").end(150))
        .breaks_unless_stalled("it is evicted", protected("true").at(41).evict("web"), 60)
        .breaks("it is deleted early", with_deadline().at(60).force_delete("web", 30).end(150))
        .breaks("it is deleted without a deadline", draining().force_delete("web", 30).end(60))
        .not_shown("the annotation comes too late", too_late.end(60))
        .breaks_recorded(DELETION, "the pod has do-not-disrupt", |it| {
            it.pods(|pod| set_do_not_disrupt(&mut pod.meta, "true"))
        })
}

fn forced_delete_keeps_grace() -> Examples {
    let late = || draining().at(6).grace_period("a", 1).at(42);
    // The deadline calls for its delete at second 60.
    let patient = || with_deadline().at(0).pod("web", |pod, _| pod.grace_seconds = 80);
    of(FORCED_DELETE_KEEPS_GRACE)
        .holds("a second is left", late().force_delete("web", 1).end(150))
        .breaks("none is left", late().release("v1.12.1").force_delete("web", -1).end(150))
        .holds("it gets its own grace", patient().at(61).force_delete("web", 78).end(150))
        .holds(
            "it was already stopping",
            patient()
                .at(30)
                .pod("web", |pod, now| pod.meta.deleting = Some(now + secs(600)))
                .at(120)
                .force_delete("web", 20)
                .end(150),
        )
        .breaks("its grace is cut short", patient().at(61).force_delete("web", 1).end(150))
        .not_shown("it is two seconds short", patient().at(61).force_delete("web", 76).end(150))
        .breaks_unless_stalled(
            "it is deleted only at the deadline",
            patient().at(140).force_delete("web", 1),
            150,
        )
        .no_finding("an eviction", draining().finish("a").end(60))
        .breaks_recorded("repair.not_ready", "deletes carry no grace", |it| {
            it.events(|event| {
                if let Event::ApiWrite(write) = event {
                    Arc::make_mut(write).grace_seconds = Some(0)
                }
            });
        })
}

fn drained_before_terminate() -> Examples {
    let volume = VolumeAttachment {
        meta: meta("csi-1", time(0)),
        node: node_of("a"),
        volume: Some("pv".into()),
    };
    let attached = || {
        with_deadline()
            .event(Event::VolumeAttachment(Change::seen(volume.clone())))
            .at(40)
            .evict("web")
            .at(42)
            .exit("web")
    };
    let polled =
        || draining().without(Source::CloudCalls).at(45).instance("a", InstanceState::ShuttingDown);
    of(DRAINED_BEFORE_TERMINATE)
        .not_shown(
            "the pod's watch may be late",
            draining().evict("web").at(45).terminate("a").at(46).exit("web").end(60),
        )
        .breaks(
            "the eviction follows at once",
            draining().at(45).terminate("a").at(46).evict("web").exit("web").end(60),
        )
        .holds("a drain", draining().finish("a").end(60))
        .not_shown(
            "a pod is a minute past its grace",
            draining().evict("web").at(131).terminate("a").end(150),
        )
        .not_shown("a volume outlasts the deadline", attached().at(141).terminate("a").end(150))
        .breaks_unless_stalled(
            "a pod is still exiting",
            draining().evict("web").at(45).terminate("a"),
            60,
        )
        .breaks("a polled instance ends under a pod", polled().end(60))
        .no_finding(
            "EC2 ends a polled instance",
            polled().at(41).script(Script::Act(Action::ReclaimSpot(instance_of("a")))).end(60),
        )
        .breaks("a volume is still attached", attached().at(50).terminate("a").end(60))
        .breaks_recorded(DELETION, "the pod never stops", |it| {
            it.remove(
                |event| matches!(event, Event::Pod(pod) if pod.object().meta.deleting.is_some()),
            );
        })
}

fn terminates_only_released() -> Examples {
    of(TERMINATES_ONLY_RELEASED)
        .holds("a deletion", draining().finish("a").end(60))
        .holds("a stray", live().fleet("a").at(31).terminate("a").end(60))
        .breaks_unless_stalled("a claim in use", one_node().at(50).terminate("a"), 60)
        .breaks("a launch in flight", live().fleet("a").at(10).terminate("a").end(60))
        .breaks_recorded(DELETION, "the claim is never deleted", |it| it.remove(is_deleting_claim))
}
