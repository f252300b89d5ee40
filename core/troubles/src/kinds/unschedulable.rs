//! Karpenter can make no node for a pending pod.

use jiff::Timestamp;

use super::{
    prelude::*,
    scheduling_error::{self, Clause, Obstacle},
};

/// The error is logged every 10 s while the pod is pending, and its event every 5 minutes.
const REPEATED_WITHIN: SignedDuration = SignedDuration::from_mins(10);
const MOST_POOLS: usize = 12;

pub fn find(context: &Context) -> Vec<Trouble> {
    let groups = context.groups(|it| {
        let clauses = clauses(it);
        // A limit alone is a kind of its own.
        let is_ours = clauses.iter().any(|clause| clause.obstacle != Obstacle::Limit);
        is_ours.then(|| {
            (is_about_a_pool(it).then_some(it.pool), distinct(clauses.iter().map(Clause::key)))
        })
    });
    let trouble = |(key, group): (_, Group)| {
        let resolution = group.resolution(|it| it.pod, |it| ended(context, it));
        // A cluster with only static pools says so whenever a pod is pending.
        let is_idle_pool = is_about_a_pool(group.last())
            && group.last().says(&["nodepools found"])
            && resolution != Resolution::Lasting;
        if resolution.was_over_within(PASSING) || is_idle_pool {
            return None;
        }
        let fullest =
            group.0.iter().copied().max_by_key(|it| (it.pool.is_some(), it.text.len()))?;
        let (clauses, pods) = (clauses(fullest), group.each(|it| it.pod));
        let mut message = match is_about_a_pool(fullest) {
            true => "Pending pods get no node.".to_owned(),
            false => format!("Karpenter can make no node for {}.", some("pod", &pods)),
        };
        let reasons = distinct(clauses.iter().map(|clause| match clause.pool {
            Some(pool) => format!("\nNodePool {pool}: {}.", clause.reason()),
            None => format!("\n{}.", capitalised(&clause.reason())),
        }));
        message.extend(reasons.iter().take(MOST_POOLS).map(String::as_str));
        if reasons.len() > MOST_POOLS {
            message += &format!("\n{} more pools do not fit either.", reasons.len() - MOST_POOLS);
        }
        let nearest = clauses.iter().find(|clause| clause.obstacle != Obstacle::Limit)?;
        let pools = clauses.iter().filter_map(|clause| clause.pool);
        let mut next = next(nearest.obstacle, pods.first().copied());
        if clauses[0].obstacle == Obstacle::Limit {
            next = format!(
                "If the pool at its limit is meant for the pod, raise that. Otherwise: {next}"
            );
        }
        let explanation = Explanation {
            subjects: pods.iter().copied().chain(pools).map(str::to_owned).collect(),
            message,
            next,
            lasting: resolution == Resolution::Lasting,
        };
        Some(context.trouble(TroubleKind::Unschedulable, key, &group, explanation))
    };
    groups.into_iter().filter_map(trouble).collect()
}

fn is_about_a_pool(it: &Symptom) -> bool {
    [
        "skipping, nodepool requirements",
        "NoCompatibleInstanceTypes",
        "no nodepools found",
        "no dynamic nodepools",
    ]
    .iter()
    .any(|start| it.text.starts_with(start))
}

fn clauses<'t>(it: &'t Symptom) -> Vec<Clause<'t>> {
    let ignored =
        it.text.strip_prefix("ignoring pod").map(|rest| rest.trim_start_matches([',', ':', ' ']));
    match ignored {
        // Its owner keeps it off Karpenter's nodes.
        Some(why) if why.is_empty() || why.contains("configured to not run") => Vec::new(),
        Some(why) => vec![Clause::new(None, why)],
        None if it.text.starts_with("skipping pod with") => vec![Clause::new(None, &it.text)],
        None if is_about_a_pool(it) => {
            let why = after(&it.text, "skipping, ").or_else(|| after(&it.text, "Types: "));
            vec![Clause::new(it.pool, why.unwrap_or(&it.text))]
        }
        None if it.line().is_some_and(|line| {
            line.message == "could not schedule pod" && line.error.is_none()
        }) =>
        {
            vec![Clause::new(None, "the line has lost its error, which says why")]
        }
        None => scheduling_error::clauses(it),
    }
}

fn ended(context: &Context, it: &Symptom) -> Option<Timestamp> {
    let recovery = &context.recovery;
    let is_an_aside = it.line().is_some_and(|line| line.level < Level::Warn);
    // These are also logged while a new pool or volume gets ready.
    let went_on = || recovery.logged(it, PASSING, |_, line| line.level < Level::Warn);
    (recovery.placed(it).or_else(|| recovery.next_pass(it, None)))
        .or_else(|| went_on().filter(|_| is_an_aside && !it.says(&["filtered out"])))
        .or_else(|| recovery.not_repeated(it, REPEATED_WITHIN))
}

fn next(obstacle: Obstacle, pod: Option<&str>) -> String {
    let step = match obstacle {
        Obstacle::Topology => {
            "Let a NodePool and its subnets reach the domain that the constraint needs, or relax the constraint. A volume or a selector that pins the pod to one zone can rule out the rest, and zones of other pools count towards the skew."
        }
        Obstacle::Volume => {
            "Check that the pod's PersistentVolumeClaims and their StorageClass exist, and that a NodePool covers the volume's zone."
        }
        Obstacle::MinValues => {
            "Lower minValues in the NodePool, or widen its requirements or the pod's."
        }
        Obstacle::Resources => {
            "Lower the pod's requests, or let the NodePool use instance types that have these resources. The amounts include the DaemonSets."
        }
        Obstacle::Offering => {
            "No fitting type is on offer in the zones and capacity types that are allowed. Check that the node class has a subnet in the pod's zone and that EC2 has not just run out, and widen the NodePool's requirements."
        }
        Obstacle::InstanceTypes => {
            "Widen the NodePool's requirements or the pod's, until some instance type meets them all. Look for two that exclude each other, and for types that EC2 has just run out of."
        }
        Obstacle::NoPool => {
            "Create a NodePool, or see why none is Ready with `kubectl describe nodepool,ec2nodeclass`."
        }
        Obstacle::UnknownLabel => {
            "Add the label to the labels or requirements of the NodePool that is meant for the pod, or correct the pod's selector. A volume's node affinity counts as the pod's."
        }
        Obstacle::Requirement => {
            "Make the pod's selector or affinity agree with the NodePool that is meant for it. A volume's zone counts as the pod's requirement."
        }
        Obstacle::Taint => {
            "Give the pod a toleration for the NodePool that is meant for it, or add a pool without the taint."
        }
        Obstacle::Limit | Obstacle::Other => {
            "Compare what the pod asks for with `kubectl get nodepools -o yaml`."
        }
    };
    match pod {
        Some(_) => format!("{step} `kubectl get pod {} -o yaml` shows its side.", argument(pod)),
        None => step.to_owned(),
    }
}
