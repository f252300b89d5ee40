//! Something keeps Karpenter from disrupting or draining a node.

use jiff::Timestamp;

use super::prelude::*;

/// Nodes pass through each of these states, and drains take a while.
const USUAL_WAIT: SignedDuration = SignedDuration::from_mins(10);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Blocker<'a> {
    PodBudget(Option<&'a str>),
    SeveralPodBudgets(Option<&'a str>),
    Pod(Option<&'a str>),
    Annotation,
    /// Those of this pool.
    Budgets(Option<&'a str>),
    NowhereToGo,
    Drain,
    /// A state that a node usually leaves by itself.
    State(&'static str),
    Other(u64),
}

pub fn find(context: &Context) -> Vec<Trouble> {
    let groups = context.groups(blocker);
    let trouble = |(blocker, mut group): (Blocker, Group)| {
        let is_usual = |it: &Symptom| match blocker {
            Blocker::Drain | Blocker::State(_) => true,
            _ => it.says(&["FailedDraining", "against uninitialized"]),
        };
        // Each node is told of in its own events, so what is usual is judged for each.
        let mut began = foldhash::HashMap::default();
        group.0.retain(|it| {
            let (since, last) =
                began.entry((it.claim, it.node, it.pod)).or_insert((it.since, it.at()));
            if it.since.duration_since(std::mem::replace(last, it.at())) > RETRIED_WITHIN {
                *since = it.since;
            }
            let since = *since;
            !is_usual(it)
                || it.at().duration_since(since) >= USUAL_WAIT
                || is_an_excerpt(context, it)
        });
        if group.0.is_empty() {
            return None;
        }
        let resolution =
            group.resolution(|it| (it.claim, it.node, it.pool), |it| ended(context, it, blocker));
        if resolution.was_over_within(USUAL_WAIT) {
            return None;
        }
        let (what, next) = explain(blocker, &group);
        let mut message = format!("{}: {what}.", blocked(blocker, &group));
        if group.length() >= SignedDuration::from_secs(1) {
            message +=
                &format!(" This has been so for at least {}.", format_duration(group.length()));
        }
        let named = match blocker {
            Blocker::PodBudget(name) | Blocker::Pod(name) => name,
            _ => None,
        };
        let subjects = named.into_iter().map(str::to_owned).collect();
        let explanation =
            Explanation { subjects, message, next, lasting: resolution == Resolution::Lasting };
        Some(context.trouble(TroubleKind::DisruptionBlocked, blocker, &group, explanation))
    };
    groups.into_iter().filter_map(trouble).collect()
}

/// Of a drain that names its PDB, a paste may show one event alone.
fn is_an_excerpt(context: &Context, it: &Symptom) -> bool {
    !context.history.is_live() && it.says(&["PDB", "disruption budget"])
}

fn blocker<'a>(it: &'a Symptom) -> Option<Blocker<'a>> {
    const STATES: [(&[&str], &str); 4] = [
        (
            &["for deletion", "process of deletion", "already being"],
            "it is deleting or marked for deletion",
        ),
        (&["ominated for a pending pod"], "it is nominated for a pending pod"),
        (&["isn't initialized"], "it is not initialized"),
        (
            &["both a node and a nodeclaim", "an associated node", "managed by karpenter"],
            "its NodeClaim or its Node is missing",
        ),
    ];
    let reason = it.event().map_or("", |event| &event.reason);
    let is_block = ["DisruptionBlocked", "DeprovisioningBlocked"].contains(&reason);
    let is_eviction = it.is_error_line() && it.says(&["evicting pod"]);
    if !(is_block || is_eviction || ["Unconsolidatable", "FailedDraining"].contains(&reason)) {
        return None;
    }
    let text = it.text.as_str();
    let named = |starts: [&str; 2]| {
        starts
            .into_iter()
            .find_map(|start| word_after(text, start).filter(|name| name.contains('/')))
    };
    Some(if it.says(&["multiple PDBs", "more than one PodDisruptionBudget"]) {
        Blocker::SeveralPodBudgets(between(text, "(s)=[", "]").or(it.pod))
    } else if it.says(&["prevents pod evictions", "violates a PDB", "pod's disruption budget"]) {
        Blocker::PodBudget(value_of(text, "PodDisruptionBudget").or_else(|| named(["db ", "DB "])))
    } else if it.says(&[
        "has \"karpenter.sh/do-not",
        "has do not evict",
        "has do-not-",
        "has karpenter.sh/do-not",
    ]) {
        Blocker::Pod(value_of(text, "Pod").or_else(|| named(["pod ", "Pod "])))
    } else if it.says(&["is blocked with the", "is blocked through the", "do-not-consolidate"]) {
        Blocker::Annotation
    } else if it.says(&["blocking budget"]) {
        Blocker::Budgets(it.pool)
    } else if reason == "FailedDraining" {
        Blocker::Drain
    } else if !is_block {
        return None;
    } else if it.says(&["all pods would schedule", "failed to schedule all pods"]) {
        Blocker::NowhereToGo
    } else {
        let state = STATES.into_iter().find(|(signs, _)| it.says(signs));
        let other = || Blocker::Other(super::unknown_error::wording(detail(it)));
        state.map_or_else(other, |(_, state)| Blocker::State(state))
    })
}

/// The message, without the words that differ between a claim's event and its Node's.
fn detail<'a>(it: &'a Symptom) -> &'a str {
    let message = it.event().map_or(&it.text, |event| &event.message);
    after(message, "NodeClaim: ").or_else(|| after(message, "Node: ")).unwrap_or(message)
}

fn blocked(blocker: Blocker, group: &Group) -> String {
    if let Blocker::Budgets(pool) = blocker {
        let reasons = group.each(|it| word_after(&it.text, "disruption reason "));
        let reasons =
            if reasons.is_empty() { String::new() } else { format!(" as {}", list(&reasons)) };
        return format!(
            "No node of {} can be disrupted{reasons}",
            some("NodePool", pool.as_slice())
        );
    }
    let (nodes, claims) = (group.each(|it| it.node), group.each(|it| it.claim));
    let names = match (&nodes[..], &claims[..]) {
        ([node], [claim]) => format!("node {node} (NodeClaim {claim})"),
        _ if claims.len() > nodes.len() => some("NodeClaim", &claims),
        _ => some("node", &nodes),
    };
    let is_draining = group.0.iter().all(|it| it.says(&["FailedDraining", "evicting pod"]));
    format!(
        "{} cannot be {}",
        capitalised(&names),
        if is_draining { "drained" } else { "disrupted" }
    )
}

fn explain(blocker: Blocker, group: &Group) -> (String, String) {
    let last = group.last();
    let force = "A terminationGracePeriod in the NodePool bounds the wait for drift and deletion.";
    let node = argument(group.0.iter().find_map(|it| it.node));
    match blocker {
        Blocker::PodBudget(name) => (
            format!("{} prevents pod evictions{}", some("PodDisruptionBudget (PDB)", name.as_slice()), name.map_or_else(|| format!(" ({})", quoted(detail(last))), |_| String::new())),
            format!("See why it allows no disruption with `kubectl get pdb {}`. Add a replica, mend the pods that are not Ready, or loosen the PDB. {force}", name.map_or("-A".into(), |_| argument(name))),
        ),
        Blocker::SeveralPodBudgets(names) => (
            format!("a pod has more than one PodDisruptionBudget (PDB), and such a pod cannot be evicted{}", names.map(|it| format!(" ({})", quoted(it))).unwrap_or_default()),
            "Change the selectors in `kubectl get pdb -A`, so that no pod matches two.".into(),
        ),
        Blocker::Pod(name) => (
            format!("{} has the annotation karpenter.sh/do-not-disrupt, or an older one to that effect", some("pod", name.as_slice())),
            format!("Wait for the pod to finish, or run `kubectl annotate pod {} karpenter.sh/do-not-disrupt-`. {force}", argument(name)),
        ),
        Blocker::Annotation => (
            "the node has the annotation karpenter.sh/do-not-disrupt, or an older one to that effect".into(),
            format!("If it is no longer wanted, run `kubectl annotate node {node} karpenter.sh/do-not-disrupt-`, and remove it from the NodePool's template."),
        ),
        Blocker::Budgets(pool) => (
            "a blocking budget of the pool allows no disruptions".into(),
            format!("Read spec.disruption.budgets in `kubectl get nodepool {} -o yaml`. The strictest active budget wins, schedules are in UTC, and nodes that are deleting or not Ready use it up.", argument(pool)),
        ),
        Blocker::NowhereToGo => (
            quoted(detail(last)),
            "Its pods fit on no other node, old or new. Give them a NodePool that meets their requirements and has room under its limits.".into(),
        ),
        Blocker::Drain => (
            quoted(after(detail(last), "drain node, ").unwrap_or(detail(last))),
            format!("List what is left with `kubectl get pods -A --field-selector spec.nodeName={node}`, and look for a PDB that allows nothing, a do-not-disrupt annotation or a finalizer. {force}"),
        ),
        Blocker::State(state) => (
            state.into(),
            "A node leaves this state within minutes. Check again with `kubectl get nodeclaims,nodes -o yaml` and the controller's log, to see what holds it there.".into(),
        ),
        Blocker::Other(_) => (
            quoted(detail(last)),
            format!("Restore what the message names, or replace the node by hand with `kubectl delete node {node}`."),
        ),
    }
}

fn ended(context: &Context, it: &Symptom, blocker: Blocker) -> Option<Timestamp> {
    let recovery = &context.recovery;
    let picked = || {
        let command = context.history.commands_of(recovery.timeline(it)?).last()?;
        (command.start.at > it.at()).then_some(command.start.at)
    };
    let reopened = || {
        let is_budget = matches!(blocker, Blocker::Budgets(_));
        recovery.logged(it, RETRIED_WITHIN, |fact, _| is_budget && matches!(fact, Fact::Decided(_)))
    };
    let initialized = || {
        let at = recovery.timeline(it)?.when(Milestone::Initialized)?;
        (matches!(blocker, Blocker::State(_)) && at > it.at()).then_some(at)
    };
    (picked().or_else(initialized).or_else(|| recovery.removed(it)).or_else(reopened))
        .or_else(|| recovery.not_repeated(it, RETRIED_WITHIN))
}
