//! What a disruption does to workloads and to the bill.

use super::*;

pub fn examples() -> Vec<Examples> {
    vec![workloads_stay_up(), consolidation_saves(), nothing_starves()]
}

impl Builder {
    fn replica(self, name: &str) -> Self {
        let owner = Owner { kind: "ReplicaSet".into(), name: "web".into() };
        self.pod(name, move |pod, _| pod.meta.owners = [owner.clone()].into())
    }

    fn unschedulable(self, name: &str) -> Self {
        self.replica(name).pod(name, |pod, _| pod.unschedulable = true)
    }

    fn keep_ready(self, pods: u32) -> Self {
        let (meta, match_labels) = (meta("ns/pdb", time(0)), Some([].into()));
        let budget =
            PodBudget { meta, match_labels, desired_healthy: Some(pods), ..PodBudget::default() };
        self.event(Event::PodBudget(Change::seen(budget)))
    }

    fn of_type(self, name: &str, instance_type: &'static str) -> Self {
        let id = instance_of(name);
        self.step(move |cluster, _| {
            let mut instance = Instance::clone(&cluster.instances[&id]);
            instance.offering.instance_type = instance_type.into();
            Event::Instance(instance.into())
        })
    }

    fn in_other_pool(self, name: &str) -> Self {
        self.claim(name, |it, _| _ = it.meta.labels.insert(keys::NODE_POOL.into(), "other".into()))
    }
}

fn workloads_stay_up() -> Examples {
    let drifted =
        || live().join("a").replica("web").run("web", "a").at(30).mark("a", Conditions::DRIFTED);
    let replaced = || {
        drifted().at(40).pick("a", Drifted, &["b"]).join("b").at(50).delete("a").begin_drain("a")
    };
    let deleted = || drifted().at(50).pick("a", Drifted, &[]).delete("a").begin_drain("a");
    let stranded = |builder: Builder| {
        builder.evict("web").unschedulable("next").after(1).join("b").run("next", "b")
    };
    let growing = replaced().evict("web").replica("next").run("next", "b").unschedulable("third");
    let unrecorded = || {
        let builder = replaced().without(Source::ApiWrites).at(0).keep_ready(1).at(55);
        builder.pod("web", |pod, now| pod.meta.deleting = Some(now))
    };
    let said =
        KubeEvent { object: "ns/web".into(), reason: "Disrupted".into(), ..Default::default() };
    of(WORKLOADS_STAY_UP)
        .holds(
            "the replacement is ready",
            replaced().evict("web").replica("next").run("next", "b").end(60),
        )
        .holds(
            "the budget has a pod to spare",
            replaced().keep_ready(1).run("peer", "b").evict("web").end(60),
        )
        .breaks_unless_stalled("the pod has nowhere to go", stranded(deleted()), 70)
        .breaks("the pod never gets a node", deleted().evict("web").unschedulable("next").end(100))
        .breaks(
            "the deadline overrides the budget",
            replaced().at(0).keep_ready(1).at(55).force_delete("web", 1).end(70),
        )
        .breaks(
            "only an event shows that",
            unrecorded().event(Event::KubeEvent(said.into())).end(70),
        )
        .no_finding("anyone may have deleted the pod", unrecorded().end(70))
        .not_shown(
            "the replacement has turned not Ready",
            replaced().ready("b", Status::False).evict("web").unschedulable("next").end(100),
        )
        .not_shown("the workload grows", growing.after(1).join("c").run("third", "c").end(70))
        .no_finding(
            "a user deletes the node",
            stranded(drifted().at(50).request_deletion("a").begin_drain("a")).end(70),
        )
}

fn consolidation_saves() -> Examples {
    let start = |old| live().selling().gates(&[]).join("a").of_type("a", old).run("web", "a");
    let replace = |builder: Builder, old: &str, new: &str| {
        let picked = builder.after(20).pick(old, Underutilized, &[new]);
        picked.join(new).delete(old).begin_drain(old)
    };
    let once = |old| replace(start(old), "a", "b");
    let thrice = || {
        let unpriced = live().join("a").run("web", "a");
        replace(replace(replace(unpriced, "a", "b"), "b", "c"), "c", "d")
    };
    let scaled_down = thrice().at(6).run("job", "a").at(26).run("other", "b").at(40).exit("other");
    of(CONSOLIDATION_SAVES)
        .holds("the replacement is cheaper", once("c5.4xlarge").end(60))
        .breaks("the replacement costs the same", once("c5.large").end(60))
        .breaks_unless_stalled("the same fleet comes back", thrice(), 120)
        .not_shown("overlays are on", once("c5.large").gates(&["NodeOverlay"]).end(60))
        .no_finding("a pod ends meanwhile", scaled_down.end(120))
        .breaks_recorded("consolidation.shrinks_node", "every type costs the same", |it| {
            it.0.header.instance_types.iter_mut().for_each(|it| it.on_demand_price = 1);
        })
}

fn nothing_starves() -> Examples {
    let behind_another = || one_node().in_other_pool("x").at(30).mark("a", Conditions::DRIFTED);
    let empty = || live().join("a").at(30).mark("a", Conditions::CONSOLIDATABLE);
    let oversized = || one_node().selling().gates(&[]).at(30).mark("a", Conditions::CONSOLIDATABLE);
    let consolidated = |second| oversized().at(second).pick("a", Underutilized, &["b"]);
    of(NOTHING_STARVES)
        .holds("a drift goes ahead", behind_another().at(40).pick("a", Drifted, &["b"]).end(200))
        .holds("an empty node goes", empty().at(55).pick("a", Empty, &[]).delete("a").end(200))
        .breaks_unless_stalled("another pool's node does not start", behind_another(), 200)
        .breaks("an empty node stays", empty().end(200))
        .breaks("consolidation waits for nothing", consolidated(300).end(310))
        .no_finding(
            "consolidation follows a change",
            consolidated(300).at(280).run("new", "a").end(310),
        )
        .no_finding("a node of its own pool does not start", behind_another().create("b").end(200))
        .no_finding("its budget is zero", empty().budget("0").end(200))
        .no_finding("it has a pod", oversized().end(200))
}
