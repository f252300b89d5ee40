//! The output of `kubectl get --watch`.

use crate::{dumps::claims, judged::*, *};

const HEADER: &str = "NAME TYPE CAPACITY ZONE NODE READY AGE\n";

fn row(name: &str, node: &str, ready: &str, age: &str) -> String {
    format!("{name}   m5.large   spot   eu-west-1a   {node}   {ready}   {age}\n")
}

fn join(registered: &str, initialized: &str) -> String {
    format!("{HEADER}web-x7k2p      0s\n")
        + &row("web-x7k2p", "", "Unknown", "3s")
        + &row("web-x7k2p", NODE, "Unknown", registered)
        + &row("web-x7k2p", NODE, "True", initialized)
}

#[test]
fn each_row_stands_at_its_own_time() {
    let text = join("41s", "70s")
        + &row("old-b2b2b", "ip-1", "True", "2d1h")
        + &row("new-c3c3c", "", "Unknown", "2s")
        + &row("old-b2b2b", "ip-1", "True", "2d1h")
        + &row("new-c3c3c", "ip-2", "True", "32s");
    let options = Options { captured: Some(at(100)), ..Options::default() };
    let claims = claims(&read_files(&[text.as_bytes()], &options).unwrap().0);
    let times: Vec<_> = claims.iter().map(|(at, _)| *at).collect();
    assert_eq!(times, [0, 3, 41, 70, 70, 70, 100].map(at));
    assert!(claims[..4].iter().all(|(_, claim)| claim.meta.created == Some(at(0))));
}

#[test]
fn a_step_that_came_late_is_not_hidden_by_the_last_row() {
    judged(&join("41s", "70s")).is(Held);
    let late = |last: String| {
        let text = join("40m", "41m");
        let (early, rest) =
            text.split_at(text.find(&row("web-x7k2p", NODE, "Unknown", "40m")).unwrap());
        format!("{early}{last}{rest}")
    };
    judged(&late(row("web-x7k2p", "", "Unknown", "20m"))).breaks("instance-joins");
    let slow = row("web-x7k2p", NODE, "Unknown", "50s");
    judged(&late(slow)).breaks("node-initializes");
}

#[test]
fn a_claim_that_was_ready_before_is_not_taken_for_one_that_is_starting() {
    let text = join("41s", "70s") + &row("web-x7k2p", NODE, "Unknown", "3h");
    judged(&text)
        .is(Inconclusive)
        .says("stopped being Ready")
        .says("is initialized")
        .never_says("starting");
}

#[test]
fn a_row_is_not_carried_on_to_the_end_of_the_watch() {
    let log = about("web-x7k2p", 0, "created nodeclaim", "");
    let watch =
        format!("$ kubectl get nodeclaims -w\n{HEADER}") + &row("web-x7k2p", "", "Unknown", "3s");
    judged_at(&format!("{log}{watch}"), 7200).is(Inconclusive);
    let later = row("web-m4q9d", "ip-2", "True", "1m") + &row("web-m4q9d", "ip-2", "True", "90m");
    judged(&format!("{log}{}{later}", watch.split_once('\n').unwrap().1)).is(Inconclusive);
}

#[test]
fn a_deleted_event_is_the_claims_end() {
    let text = format!(
        "EVENT {HEADER}ADDED {}ADDED {}DELETED {}",
        row("web-m4q9d", "ip-2", "True", "1h"),
        row("web-x7k2p", "", "Unknown", "3s"),
        row("web-x7k2p", "", "Unknown", "50s"),
    );
    judged(&text).is(Inconclusive).says("To see why it went");
}

#[test]
fn an_earlier_manifest_of_a_watch_stands_at_its_own_time() {
    let joined = waiting_claim().replace(
        "Unknown, reason: NodeNotFound, lastTransitionTime: \"2025-05-06T08:00:00Z",
        "\"True\", lastTransitionTime: \"2025-05-06T08:00:40Z",
    );
    let claims = claims(&read(format!("{}---\n{joined}", waiting_claim())));
    assert_eq!([claims[0].0, claims[1].0], [at(0), at(40)]);
}
