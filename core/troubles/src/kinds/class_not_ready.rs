//! A node class is not ready, so that no pool which uses it can launch.

use super::{access_denied, prelude::*, routine};

const POOL_IGNORED: [&str; 2] = ["ignoring nodepool, not ready", "nodePool not ready"];
const NOT_READY: [&str; 14] = [
    "NodeClassRef not ready",
    "NodeClassNotReady",
    "Failed resolving NodeClass",
    "is in Ready=Unknown",
    "resolving ec2nodeclass, ",
    "no subnets",
    "no security groups",
    "no amis exist",
    "failed to discover any AMIs",
    "no instance types satisfy requirements of amis",
    "instance profile hasn't resolved",
    "unable to resolve instance types",
    "cluster CIDR",
    "nodepool failed validation",
];

/// The signs of each cause, and what to do about it.
const CURES: [(&[&str], &str); 11] = [
    (
        &["cluster CIDR"],
        "Allow eks:DescribeCluster, and check that the controller can reach the EKS API. If one call failed and the condition stays, restart the controller.",
    ),
    (
        &["AuthCheckFailed", "authorized", "AccessDenied", "Unauthorized"],
        "Give the controller the permission that it is denied. A failed validation is cached, so restart the controller or annotate the class to have it run again.",
    ),
    (
        &["NodeClassNotFound", "\" not found", "Failed resolving NodeClass"],
        "Create the node class, or correct nodeClassRef in the NodePool. `kubectl get ec2nodeclass` lists those that exist.",
    ),
    (
        &["Terminating", "is terminating"],
        "The class is being deleted. Point the NodePool at another, or create it again once it is gone.",
    ),
    (
        &["SubnetsNotFound", "no subnets", "resolve subnets", "SubnetsReady=False"],
        "Make subnetSelectorTerms match a subnet in the cluster's VPC. The usual cause is a karpenter.sh/discovery tag that is missing or names another cluster.",
    ),
    (
        &[
            "SecurityGroupsNotFound",
            "no security groups",
            "resolve security groups",
            "SecurityGroupsReady=False",
        ],
        "Make securityGroupSelectorTerms match a security group in the cluster's VPC. The usual cause is a karpenter.sh/discovery tag that is missing or names another cluster.",
    ),
    (
        &[
            "AMINotFound",
            "UnsupportedAlias",
            "amis",
            "AMIs ",
            "any AMIs",
            "resolve AMIs",
            "AMIsReady=False",
        ],
        "Make amiSelectorTerms match an image for this region, Kubernetes version and architecture. An alias must name a family and a version that exist for them.",
    ),
    (
        &["instance profile", "InstanceProfileReady=False"],
        "Check that spec.role or spec.instanceProfile exists, and that the controller may manage instance profiles and reach IAM. Without a route to IAM, use spec.instanceProfile.",
    ),
    (
        &["CapacityReservation", "PlacementGroup"],
        "Correct the class's selector for that reservation or placement group.",
    ),
    (&["TagValidationFailed"], "Remove the restricted tag from spec.tags."),
    (
        &["NodePoolValidationFailed", "nodepool failed validation"],
        "Correct the NodePool's field that the message names.",
    ),
];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Subject<'h> {
    Class(Option<&'h str>),
    /// The evidence does not say which class it uses.
    Pool(Option<&'h str>),
}

pub fn find(context: &Context) -> Vec<Trouble> {
    let groups = context.groups(subject);
    groups.into_iter().filter_map(|(subject, group)| trouble(context, subject, &group)).collect()
}

fn subject<'h>(it: &Symptom<'h>) -> Option<Subject<'h>> {
    let is_missing = it.says(&["resolving node class", "resolving nodeclass"])
        && it.says(&["not found", "is terminating"]);
    let is_of_class = match it.origin {
        Origin::Condition(kind, _) if it.claim.is_none() && kind != Conditions::LAUNCHED => {
            let is_pool = it.pool.is_some() || kind == "NodeClassReady";
            return (kind != Conditions::DRIFTED).then_some(if is_pool {
                Subject::Pool(it.pool)
            } else {
                Subject::Class(it.class)
            });
        }
        Origin::Event(event) if it.says(&["Status condition transitioned"]) => {
            let is_ours = event.kind == Some(Kind::NodeClass)
                || it.says(&["AMIsReady", "SubnetsReady", "SecurityGroupsReady", "NodeClassReady"]);
            if !(is_ours && it.says(&["-> False"])) {
                return None;
            }
            it.pool.is_none()
        }
        Origin::Line(line)
            if line.controller.as_deref().is_some_and(is_the_class_controller)
                && it.is_error_line()
                && line.panic().is_none()
                && !routine::is_routine(it) =>
        {
            true
        }
        _ if is_missing || it.says(&NOT_READY) || it.says(&POOL_IGNORED) => it.class.is_some(),
        _ => return None,
    };
    Some(if is_of_class { Subject::Class(it.class) } else { Subject::Pool(it.any_pool()) })
}

/// Its neighbours, such as `nodeclass.hash`, do not bear on readiness.
fn is_the_class_controller(name: &str) -> bool {
    ["nodeclass", "nodeclass.status"].contains(&name)
}

fn trouble(context: &Context, subject: Subject, group: &Group) -> Option<Trouble> {
    let recovery = &context.recovery;
    let resolution = group.resolution(
        |_| (),
        |it| {
            let is_ignored = it.says(&POOL_IGNORED);
            let is_used = || {
                let pool = it.pool.filter(|_| is_ignored)?;
                recovery.logged(it, RETRIED_WITHIN, |fact, line| {
                    matches!(fact, Fact::Created { .. })
                        && line.claim.as_deref().and_then(crate::symptom::pool_of_claim)
                            == Some(pool)
                })
            };
            let ready = match subject {
                Subject::Class(_) => recovery.class_ready(it),
                Subject::Pool(_) if it.claim.is_some() => None,
                Subject::Pool(_) => recovery.pool_ready(it),
            };
            ready
                .or_else(|| turned_ready(context, it))
                .or_else(|| recovery.next_pass(it, None).filter(|_| is_ignored))
                .or_else(is_used)
                .or_else(|| it.any_pool().and_then(|_| recovery.launched(it)))
                .or_else(|| recovery.not_repeated(it, RETRIED_WITHIN))
        },
    );
    // Every class and pool is not ready for a moment when it is new.
    let is_new = context.history.is_live()
        && group.0.iter().all(|it| {
            cause(it).is_none_or(|cause| cause.contains("=Unknown") || is_derived(&cause))
        })
        && context.history.end.duration_since(group.0[0].at()) < PASSING;
    let has_an_error = group.0.iter().any(|it| {
        it.line().and_then(|line| line.controller.as_deref()).is_some_and(is_the_class_controller)
    });
    if resolution.was_over_within(PASSING) && !has_an_error || is_new {
        return None;
    }

    let mut causes = group.each(cause);
    causes.sort_by_key(|cause| is_derived(cause));
    if causes.first().is_some_and(|cause| !is_derived(cause)) {
        causes.retain(|cause| !is_derived(cause));
    }
    causes.truncate(4);
    let is = if resolution == Resolution::Lasting { "is" } else { "was" };
    let is_stated = |it: &&Symptom| it.line().is_none() || it.says(&NOT_READY);
    let (mut message, look) = match subject {
        Subject::Class(name) if has_an_error && !group.0.iter().any(is_stated) => (
            format!(
                "The controller fails to reconcile {}, which leaves it stale or not ready",
                some("node class", name.as_slice())
            ),
            String::new(),
        ),
        Subject::Class(name) => (
            format!(
                "{} {is} not ready, and no pool that uses it can launch",
                capitalised(&some("node class", name.as_slice()))
            ),
            format!(
                "Add `kubectl describe ec2nodeclass {}`, whose conditions give the cause.",
                argument(name)
            ),
        ),
        Subject::Pool(name) => (
            format!(
                "{} cannot launch, since it or its node class {is} not ready",
                capitalised(&some("NodePool", name.as_slice()))
            ),
            "Add `kubectl describe nodepool,ec2nodeclass`, whose conditions give the cause."
                .to_owned(),
        ),
    };
    let causes = causes.join("; ");
    message += &if causes.is_empty() { ".".to_owned() } else { format!(": {causes}.") };
    let cure = CURES.iter().find(|(signs, _)| signs.iter().any(|sign| causes.contains(sign)));
    let is_waiting = group.0.iter().any(|it| it.says(&["AwaitingReconciliation"]));
    let next = match cure {
        Some((_, cure)) => (*cure).to_owned(),
        None if is_waiting || has_an_error => "The controller cannot finish reconciling the class. Read the errors of its nodeclass controller in the log, and check that it can reach EC2, IAM, SSM and EKS.".into(),
        None => look,
    };
    let explanation = Explanation {
        subjects: Vec::new(),
        message,
        next,
        lasting: resolution == Resolution::Lasting,
    };
    Some(context.trouble(TroubleKind::ClassNotReady, subject, group, explanation))
}

/// A later event says that the same object is Ready.
fn turned_ready(context: &Context, it: &Symptom) -> Option<jiff::Timestamp> {
    let object = &it.event()?.object;
    let mut later = context.history.all.events.iter().rev().take_while(|event| event.at > it.at());
    let last =
        later.find(|event| event.object == *object && event.message.contains("Type: Ready,"))?;
    last.message.contains("-> True").then_some(last.at)
}

fn cause(it: &Symptom) -> Option<String> {
    match it.origin {
        Origin::Condition(_, condition)
            if condition.reason.is_empty() && condition.message.is_empty() =>
        {
            None
        }
        Origin::Condition(kind, condition) if it.claim.is_none() => {
            Some(format!("{kind}={:?} ({})", condition.status, quoted(&it.text)))
        }
        _ if it.says(&POOL_IGNORED) => None,
        _ if let Some(call) = access_denied::denied_call(it) => {
            Some(format!("the controller is not authorized for {call}"))
        }
        Origin::Line(line) => Some(quoted(line.error.as_deref().unwrap_or(&line.message))),
        _ => Some(quoted(after(&it.text, "transitioned, ").unwrap_or(&it.text))),
    }
}

/// It only follows from another condition.
fn is_derived(cause: &str) -> bool {
    [
        "UnhealthyDependents",
        "ReconcilingDependents",
        "DependenciesNotReady",
        "AwaitingReconciliation",
    ]
    .iter()
    .any(|sign| cause.contains(sign))
}
