//! How long a deletion went on, and what it waited for.

use crate::judged::*;

const STUCK: &str =
    "Inflight check failed for node, Can't drain node, PDB shop/api is blocking evictions";

fn named(second: i64, message: &str) -> String {
    line(V0_23, second, message, &format!(r#","node":"{NODE}""#))
}

fn cordoned() -> String {
    named(0, "cordoned node")
}

#[test]
fn any_line_that_names_a_node_shows_that_it_was_still_there() {
    for last in [
        named(2220, "a message of no known release"),
        named(2220, STUCK),
        line(V0_23, 2220, &format!("still waiting for {NODE}."), ""),
        line(V0_23, 2220, "oops", &format!(r#","error":"patching {NODE}, timeout""#)),
    ] {
        judged(&(cordoned() + &last)).breaks("deletion-completes").says("still there 37m after");
    }
    judged(&(cordoned() + &named(2220, STUCK))).says("PDB shop/api");
    let on_azure = cordoned() + &line(V0_23, 2220, &format!("waiting on node {NODE}"), "");
    judged(&on_azure.replace(NODE, "aks-web-x7k2p")).says("still there 37m after");
}

#[test]
fn a_line_that_misses_the_node_or_has_no_time_does_not() {
    let missing = line(V0_23, 2220, "oops", &format!(r#","error":"Node \"{NODE}\" not found""#));
    let untimed =
        line(V0_23, 2220, "routine", "") + &named(2220, "oops").replace("time", "removed");
    for last in [missing, untimed] {
        judged(&(cordoned() + &last)).is(Inconclusive).says("is not seen to go");
    }
}

#[test]
fn the_last_line_about_a_node_counts_however_many_came_before() {
    let noise: String =
        (0..5100).map(|n| line(V0_23, 1, "remark", &format!(r#","node":"n-{n}""#))).collect();
    let log = cordoned() + &noise + &named(60, "remark") + &named(2220, "remark");
    judged(&log).says("still there 37m after");
}

#[test]
fn failures_to_drain_count_without_the_start_of_the_deletion() {
    let every = |minutes: i64| (0..5).map(|n| named(n * minutes * 60, STUCK)).collect::<String>();
    judged(&every(10)).breaks("deletion-completes").says("failed to drain for 40m");
    judged(&every(600)).is(Inconclusive);
}

#[test]
fn an_event_counts_by_its_own_length_where_it_has_no_clock() {
    let event =
        |age: &str| format!("{age} Warning FailedDraining node/{NODE} Failed to drain node\n");
    judged(&(cordoned() + &event("1m (x20 over 41m)"))).says("still there 40m after");
    let log = cordoned() + &line(V0_23, 7200, "routine", "") + &event("1m");
    judged(&log).is(Inconclusive).says("--at");
    judged_at(&log, 7200).says("still there 1h59m after");
}

const EVENTS: &str = "\
  Normal   DisruptionTerminating  6m12s                karpenter  Disrupting Node: Empty/Delete
  Warning  FailedDraining         6m12s                karpenter  Failed to drain node, 4 pods are waiting to be evicted
  Warning  InstanceTerminating    6m5s                 karpenter  Instance is terminating
  Normal   DisruptionBlocked      70s (x3 over 6m12s)  karpenter  Cannot disrupt Node: state node is marked for deletion
";

#[test]
fn a_node_whose_instance_is_terminating_is_not_called_draining() {
    judged(EVENTS)
        .is(Inconclusive)
        .says("had been deleting for 6m12s (its instance had been terminating for 6m5s)")
        .never_says("drain");
    judged(&EVENTS.replace("6m", "46m")).breaks("deletion-completes");
}

#[test]
fn the_events_of_an_earlier_node_of_the_name_do_not_go_on() {
    let registered =
        "Normal RegisteredNode 20m node-controller Node a-1 event: Registered Node a-1\n";
    let old = EVENTS.replace("6m", "46m").replace("70s", "44m");
    judged(&(old + registered)).is(Inconclusive);
}

#[test]
fn a_claims_conditions_tell_what_its_deletion_waits_for() {
    let deleting = |kind: &str, status: &str| {
        let deleted = format!("  deletionTimestamp: \"{}\"\nspec:", at(600));
        let claim = waiting_claim()
            .replace("spec:", &deleted)
            .replace("Unknown, reason: NodeNotFound", "\"True\"");
        format!(
            "{claim}  - {{type: {kind}, status: \"{status}\", lastTransitionTime: \"{}\"}}\n",
            at(660)
        )
    };
    let terminating = deleting("InstanceTerminating", "True");
    judged_at(&terminating, 990).says("(its instance had been terminating for 5m30s)");
    judged_at(&terminating, 9000).says("describe-instances").never_says("kubectl get pdb");
    judged_at(&deleting("VolumesDetached", "Unknown"), 990).says("volumes were still attached");
    let alone = format!(
        r#"{{"type":"InstanceTerminating","status":"True","lastTransitionTime":"{}"}}"#,
        at(0)
    );
    judged_at(&alone, 330).says("terminating for 5m30s");
}

#[test]
fn a_decision_with_no_later_line_is_not_passed_over() {
    let sentence = |what: &str| line(V0_30, 100, &format!("deprovisioning via {what}"), "");
    let fields = |replacements: u32| {
        let nodes =
            format!(r#"[{{"Node":{{"name":"{NODE}"}},"NodeClaim":{{"name":"web-x7k2p"}}}}]"#);
        let fields = format!(
            r#","reason":"underutilized","replacement-node-count":{replacements},"disrupted-nodes":{nodes}"#
        );
        line(V1_4, 100, "disrupting node(s)", &fields)
    };
    let victim = format!("terminating 1 machines {NODE}/m5.large/spot");
    for (decision, said) in [
        (fields(0), "decided to delete"),
        (fields(1), "A replacement of"),
        (sentence(&format!("emptiness delete, {victim}")), "decided to delete"),
        (
            sentence(&format!(
                "drift replace, {victim} and replacing with spot machine from types m5.large"
            )),
            "A replacement of",
        ),
    ] {
        judged(&(healthy_join("web-m4q9d", 0) + &decision))
            .is(Inconclusive)
            .says(&format!("{said} {NODE}"));
    }
    let masked = fields(0).replace(NODE, "xxxx");
    judged(&(healthy_join("web-m4q9d", 0) + &masked)).is(Inconclusive).says("masked");
    judged(&(fields(0) + &named(101, "tainted node") + &named(160, "deleted node"))).is(Held);
}
