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

pub const CHECKS: &[Check] = &[Check::EachLife(&[Source::Claims, Source::Nodes], check)];

fn check(case: &Case, life: &Life, notes: &mut Notes) {
    let Some(claim) = life.claim.turned(|it| it.conditions.is_true(Conditions::INITIALIZED)) else {
        return;
    };
    let registered = life.when(Milestone::Registered).unwrap_or(claim.at).min(claim.at);
    let window = Span::new(case.as_read_at(registered).from, claim.at.plus(SKEW));
    let states = life.node.during(window);
    let name = life.name();
    if let Some(ready) = states.iter().find(|node| flaw(case, node, claim).is_none()) {
        let message = format!("{} was Ready before {name} was Initialized.", life.node_name());
        notes.held(Note::on(life, message).cite(*ready).cite(claim));
    } else {
        let node = states.last().copied();
        let flaw = node.and_then(|node| flaw(case, &node, claim)).unwrap_or("did not exist".into());
        let note = Note::on(life, format!("{name} turned Initialized while its Node {flaw}."));
        notes.violated_unless_missed(window, &[Source::Nodes], note.cite(node).cite(claim));
    }
}

fn flaw(case: &Case, node: &Node, claim: Seen<Claim>) -> Option<String> {
    if !node.is_ready() {
        return Some("was not Ready".into());
    }
    let is_startup = |taint: &Taint| {
        claim.startup_taints.iter().any(|it| it.key == taint.key && it.effect == taint.effect)
    };
    let taint = node
        .taints
        .iter()
        .find(|taint| is_startup(taint) || is_ephemeral(case, taint, claim.at))?;
    Some(format!("had the taint {}", taint.key))
}

fn is_ephemeral(case: &Case, taint: &Taint, at: Timestamp) -> bool {
    match (taint.key.as_str(), taint.effect) {
        ("node.kubernetes.io/not-ready", TaintEffect::NoExecute) => case.runs_at_least(7, at),
        (
            "node.kubernetes.io/not-ready"
            | "node.kubernetes.io/unreachable"
            | "node.cloudprovider.kubernetes.io/uninitialized",
            TaintEffect::NoSchedule,
        )
        | (keys::UNREGISTERED_TAINT, TaintEffect::NoExecute) => true,
        (key, _) => key.starts_with("readiness.k8s.io/") && case.runs_at_least(13, at),
    }
}
