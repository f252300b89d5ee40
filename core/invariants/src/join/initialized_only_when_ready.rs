use crate::prelude::*;

pub const INITIALIZED_ONLY_WHEN_READY: Invariant = Invariant {
    name: "initialized-only-when-ready",
    topic: super::TOPIC,
    kind: Promise,
    statement: "A claim turns Initialized only after its Node was Ready and free of startup and \
                ephemeral taints.",
    exceptions: &[
        "The Node may have stopped being Ready since.",
        "`not-ready:NoExecute` counts from v1.7, and `readiness.k8s.io/` taints from v1.13.",
    ],
    since: None,
    needs: &[],
};

pub const LINK: Option<&str> = core_source!("nodeclaim/lifecycle/initialization.go#L48-L102");

const SOURCES: &[Source] = &[Source::Claims, Source::Nodes];

pub fn check(history: &IndexedHistory, findings: &mut Findings) {
    history.timelines_with(SOURCES).for_each(|it| check_node(history, it, findings));
}

fn check_node(history: &IndexedHistory, timeline: &NodeTimeline, findings: &mut Findings) {
    let Some(claim) = timeline.claim.turned(|it| it.conditions.is_true(Conditions::INITIALIZED))
    else {
        return;
    };
    // The controller labels the Node first, and the order of one Node's states is exact.
    let labelled = timeline.node.turned(|it| it.meta.label(keys::INITIALIZED) == Some("true"));
    let decided = labelled
        .map(|it| it.moment())
        .filter(|&it| history.order(it, claim.moment()) == Order::Before);
    let decided = decided.unwrap_or(claim.moment());
    let registered = timeline.when(Milestone::Registered).unwrap_or(claim.at).min(decided.at);
    let window = Span::new(history.as_read_at(registered).from, claim.at.plus(SKEW));
    let states = timeline.node.during(window);
    let ready = states.iter().find(|node| problem(history, node, claim).is_none()).copied();
    let order = ready.map_or(Order::After, |ready| history.order(ready.moment(), decided));
    let name = timeline.name();
    if order == Order::Before {
        let message = format!("{} was Ready before {name} was Initialized.", timeline.node_name());
        return findings.held(timeline.note(message).cite(ready).cite(claim));
    }
    let node =
        states.iter().rfind(|it| ready.is_none_or(|ready| it.record < ready.record)).copied();
    let problem =
        node.and_then(|node| problem(history, &node, claim)).unwrap_or("did not exist".into());
    let note = timeline.note(format!("{name} turned Initialized while its Node {problem}."));
    findings.out_of_order(order, window, &[Source::Nodes], note.cite(node).cite(claim));
}

fn problem(history: &IndexedHistory, node: &Node, claim: Seen<Claim>) -> Option<String> {
    if !node.is_ready() {
        return Some("was not Ready".into());
    }
    let is_startup = |taint: &Taint| {
        claim.startup_taints.iter().any(|it| it.key == taint.key && it.effect == taint.effect)
    };
    let taint = node
        .taints
        .iter()
        .find(|taint| is_startup(taint) || is_ephemeral(history, taint, claim.at))?;
    Some(format!("had the taint {}", taint.key))
}

fn is_ephemeral(history: &IndexedHistory, taint: &Taint, at: Timestamp) -> bool {
    match (taint.key.as_str(), taint.effect) {
        ("node.kubernetes.io/not-ready", TaintEffect::NoExecute) => history.runs_at_least(7, at),
        (
            "node.kubernetes.io/not-ready"
            | "node.kubernetes.io/unreachable"
            | "node.cloudprovider.kubernetes.io/uninitialized",
            TaintEffect::NoSchedule,
        )
        | (keys::UNREGISTERED_TAINT, TaintEffect::NoExecute) => true,
        (key, _) => key.starts_with("readiness.k8s.io/") && history.runs_at_least(13, at),
    }
}
