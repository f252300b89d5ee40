use super::*;

pub fn examples() -> Vec<Examples> {
    vec![
        budget_respected(),
        protected_node_spared(),
        protected_pod_spares_node(),
        only_eligible_disrupted(),
    ]
}

fn drifted() -> Builder {
    one_node().at(30).mark("a", Conditions::DRIFTED)
}

fn budget_respected() -> Examples {
    let pair = |budget| live().budget(budget).join("a").join("b").at(100).pick("a", Drifted, &[]);
    let both = |budget| pair(budget).at(101).pick("b", Drifted, &[]);
    let in_turn = pair("1").delete("a").at(105).tear_down("a").at(110).pick("b", Drifted, &[]);
    let logged_late =
        live().budget("1").join("a").at(94).taint("a").at(100).decide("a", Drifted, &[]);
    let unseen = live().budget("10%").launch("a").register("a").at(100).pick("a", Drifted, &[]);
    let failing = |second| pair("1").at(second).ready("b", Status::False);
    let scheduled = drifted().at(0).budget("0").pool(|pool| {
        (pool.budgets[0].schedule, pool.budgets[0].duration) =
            (Some("@daily".into()), Some(secs(60)));
    });
    of(BUDGET_RESPECTED)
        .holds("one at a time", in_turn.end(120))
        .holds("60% of two is two", both("60%").end(120))
        .not_shown("the budget has just shrunk", both("2").at(90).budget("1").end(120))
        .not_shown("another node has just failed", failing(90).end(120))
        .not_shown("its line is read long after its taint", logged_late.end(120))
        .holds("its own Node is recorded late", unseen.at(110).initialize("a").end(120))
        .holds("a budget of zero holds a node back", drifted().at(0).budget("0").end(60))
        .holds("a schedule holds a node back", scheduled.end(200))
        .breaks_unless_stalled("two at once", both("1"), 120)
        .breaks("another node has long been not Ready", failing(20).end(120))
        .no_finding("there is no budget", replacing().end(60))
        .breaks_recorded("budgets.drift_count", "the budget is one node", |it| {
            it.pools(|pool| pool.budgets[0].nodes = "1".into())
        })
}

fn protected_node_spared() -> Examples {
    let annotated = |builder: Builder, second| {
        builder.at(second).node("a", |it, _| set_do_not_disrupt(&mut it.meta, "true"))
    };
    let unfinished = live().launch("a").register("a").at(40).pick("a", Drifted, &[]);
    of(PROTECTED_NODE_SPARED)
        .holds("it is left alone", annotated(drifted(), 10).end(60))
        .breaks_unless_stalled("it is picked", annotated(replacing(), 10), 60)
        .breaks("an uninitialized node is picked", unfinished.end(60))
        .not_shown("the annotation comes too late", annotated(replacing(), 39).end(60))
        .no_finding("no command wants it", annotated(one_node(), 10).end(60))
        .breaks_recorded(REPLACEMENT, "the Node has do-not-disrupt", |it| {
            it.nodes(|node| set_do_not_disrupt(&mut node.meta, "true"))
        })
}

fn protected_pod_spares_node() -> Examples {
    let annotated = |builder: Builder| {
        builder.at(10).pod("web", |it, _| set_do_not_disrupt(&mut it.meta, "true"))
    };
    of(PROTECTED_POD_SPARES_NODE)
        .holds("its node is left alone", annotated(drifted()).end(60))
        .holds("a budget keeps its node", drifted().at(10).pod_budget(0).end(60))
        .breaks_unless_stalled("its node is picked", annotated(replacing()), 60)
        .breaks("a budget is ignored", replacing().at(10).pod_budget(0).end(60))
        .not_shown("drift has a grace period", annotated(replacing()).grace_period("a", 60).end(60))
        .no_finding("the budget has room", replacing().at(10).pod_budget(1).end(60))
        .breaks_recorded(REPLACEMENT, "the pods have do-not-disrupt", |it| {
            it.pods(|pod| set_do_not_disrupt(&mut pod.meta, "true"))
        })
}

fn only_eligible_disrupted() -> Examples {
    let picked = |reason| {
        one_node().at(20).mark("a", Conditions::CONSOLIDATABLE).at(400).pick("a", reason, &[])
    };
    let free = |pod: &mut Pod, _| {
        _ = pod
            .meta
            .annotations
            .insert("controller.kubernetes.io/pod-deletion-cost".into(), i32::MIN.to_string())
    };
    of(ONLY_ELIGIBLE_DISRUPTED)
        .holds("drift", replacing().end(60))
        .holds("consolidation", picked(Underutilized).end(410))
        .holds("a pod that costs nothing", picked(Empty).at(10).pod("web", free).end(410))
        .breaks_unless_stalled("it had not drifted", picked(Drifted), 410)
        .breaks("it was not empty", picked(Empty).end(410))
        .breaks(
            "the pool takes only empty nodes",
            picked(Underutilized).at(1).pool(|it| it.consolidates_only_empty = true).end(410),
        )
        .breaks(
            "the pool never consolidates",
            picked(Underutilized).at(1).pool(|it| it.consolidate_after = None).end(410),
        )
        .breaks_recorded(REPLACEMENT, "the claim is never Drifted", |it| {
            it.claims(|claim| _ = claim.conditions.0.remove(Conditions::DRIFTED))
        })
}
