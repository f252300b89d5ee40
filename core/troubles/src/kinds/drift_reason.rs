//! Why nodes have drifted, and how many that replaces.

use plumbline_invariants::analysis::NodeTimeline;

use super::prelude::*;

/// One or two replacements with no reason given are on their timelines already.
const FEWEST_UNEXPLAINED: usize = 3;
const UPGRADE_NEARBY: SignedDuration = SignedDuration::from_mins(30);

/// Each reason, what it means, and where to look.
const REASONS: [(&str, &str, &str); 11] = [
    (
        "AMIDrift",
        "the node class now resolves to another AMI",
        "If that was not meant, pin the image in amiSelectorTerms: an alias of @latest follows every release, and any alias follows the cluster's version.",
    ),
    (
        "NodePoolDrifted",
        "the NodePool's template changed",
        "Compare spec.template of the NodePool with its last revision.",
    ),
    (
        "ProvisionerDrifted",
        "the Provisioner changed",
        "Compare the Provisioner with its last revision.",
    ),
    (
        "RequirementsDrifted",
        "their labels no longer meet the NodePool's requirements",
        "Compare the NodePool's requirements with the labels of a drifted claim. A label that is required and missing counts too.",
    ),
    (
        "NodeClassDrift",
        "a field of the node class changed, such as userData, tags, role or blockDeviceMappings",
        "Compare the node class with its last revision.",
    ),
    ("NodeTemplateDrift", "the AWSNodeTemplate changed", "Compare it with its last revision."),
    (
        "SubnetDrift",
        "their subnet is no longer one that the node class selects",
        "Compare status.subnets of the node class with the instance's, and check the subnets' tags.",
    ),
    (
        "SecurityGroupDrift",
        "their security groups are not those that the node class selects",
        "Compare status.securityGroups of the node class with the instance's. Another tool that attaches groups causes this too.",
    ),
    (
        "CapacityReservationDrift",
        "their capacity reservation is no longer one that the node class selects",
        "Check status.capacityReservations of the node class.",
    ),
    (
        "PlacementGroupDrift",
        "their placement group is not the one that the node class selects",
        "Check the node class's placement group.",
    ),
    (
        "InstanceTypeNotFound",
        "their instance type is no longer offered to the NodePool",
        "Check that the type is still offered in the zones of the node class's subnets.",
    ),
];
const PACE: &str = "A disruption budget for the reason Drifted slows or stops the replacement.";

pub fn find(context: &Context) -> Vec<Trouble> {
    let mut groups = context.groups(reason);
    let explained: foldhash::HashSet<_> = (groups.iter().filter(|(reason, _)| reason.is_some()))
        .flat_map(|(_, group)| group.0.iter().filter_map(|it| node_of(context, it)))
        .collect();
    if let Some(group) = groups.get_mut(&None) {
        group.0.retain(|it| node_of(context, it).is_none_or(|name| !explained.contains(name)));
    }
    groups.retain(|_, group| !group.0.is_empty());
    let mut troubles: Vec<_> =
        groups.iter().map(|(reason, group)| marked(context, *reason, group)).collect();
    if troubles.is_empty() {
        troubles.extend(unexplained(context));
    }
    troubles
}

/// The reason of a drift, which the oldest releases leave out.
fn reason<'a>(it: &'a Symptom) -> Option<Option<&'a str>> {
    let stated = match it.origin {
        Origin::Line(line)
            if line.fact == Some(Fact::Drifted) || line.message == "marking drifted" =>
        {
            it.details().and_then(|details| details.reason.as_deref())
        }
        Origin::Condition(Conditions::DRIFTED, condition) => Some(condition.reason.as_str()),
        Origin::Event(_) if it.says(&["Type: Drifted"]) && it.says(&["-> True"]) => {
            word_after(&it.text, "Reason: ")
        }
        _ => return None,
    };
    Some(stated.filter(|reason| !["", "Drifted"].contains(reason)))
}

fn node_of<'a>(context: &Context<'a, '_>, it: &'a Symptom) -> Option<&'a str> {
    context.recovery.timeline(it).map(NodeTimeline::name).or(it.claim).or(it.node)
}

fn marked<'a>(context: &Context<'a, '_>, reason: Option<&str>, group: &Group<'a, '_>) -> Trouble {
    let claims = group.each(|it| node_of(context, it));
    let pools = group.each(Symptom::any_pool);
    let of =
        if pools.is_empty() { String::new() } else { format!(" of NodePool {}", list(&pools)) };
    let known = REASONS.iter().find(|(name, ..)| Some(*name) == reason);
    let why = match (reason, known) {
        (_, Some((name, meaning, _))) => format!(" ({name}): {meaning}"),
        (Some(reason), None) => format!(" ({})", quoted(reason)),
        (None, None) => ", and the evidence does not say why".to_owned(),
    };
    let mut message = format!("{}{of} drifted{why}.", capitalised(&some("NodeClaim", &claims)));
    let timelines = || group.0.iter().filter_map(|it| context.recovery.timeline(it));
    let count = |test: &dyn Fn(&NodeTimeline) -> bool| {
        distinct(timelines().filter(|it| test(it)).map(NodeTimeline::name)).len()
    };
    let begun = count(&|it| !it.commands.is_empty() || it.reached(Milestone::Deleting).is_some());
    let gone = count(&|it| it.reached(Milestone::ClaimGone).is_some());
    message += &match claims.len() {
        0 => String::new(),
        1 => format!(
            " That replaces 1 node, which has {}begun.",
            if begun == 0 { "not " } else { "" }
        ),
        all => format!(" That replaces {all} nodes, and has begun for {begun}."),
    };
    message.extend(upgrade(context, group.0[0].since));
    let look = known.map_or(WHERE_THE_REASON_IS, |(.., look)| *look);
    let explanation = Explanation {
        subjects: claims.iter().copied().chain(pools).map(str::to_owned).collect(),
        message,
        next: format!("{look} {PACE}"),
        lasting: gone < claims.len().max(1),
    };
    context.trouble(TroubleKind::DriftReason, reason, group, explanation)
}

const WHERE_THE_REASON_IS: &str = "The Drifted condition in `kubectl get nodeclaims -o yaml` has the reason, and so has the log at DEBUG.";

/// A log at INFO has only the decisions.
fn unexplained(context: &Context) -> Option<Trouble> {
    let history = context.history;
    let picked = history.timelines.iter().filter_map(|timeline| {
        let mut commands = history.commands_of(timeline);
        Some((timeline, commands.find(|it| it.reason == Some(DisruptionReason::Drifted))?.start))
    });
    let (timelines, moments): (Vec<_>, Vec<_>) = picked.unzip();
    if timelines.len() < FEWEST_UNEXPLAINED {
        return None;
    }
    let names: Vec<_> = timelines.iter().map(|it| it.name().to_owned()).collect();
    let mut message = format!(
        "Drift replaces {}, and the evidence does not say what changed.",
        some("node", &names)
    );
    message.extend(upgrade(context, moments.iter().min()?.at));
    let lasting = timelines.iter().any(|it| it.reached(Milestone::ClaimGone).is_none());
    let explanation = Explanation {
        subjects: names,
        message,
        next: format!("{WHERE_THE_REASON_IS} {PACE}"),
        lasting,
    };
    Some(context.trouble_at(TroubleKind::DriftReason, (), moments, explanation))
}

fn upgrade(context: &Context, began: jiff::Timestamp) -> Option<String> {
    let releases = context.history.all.controller.iter().filter_map(|event| match event.value {
        ControllerEvent::Started { version, .. } => Some((event.at, (*version)?)),
        _ => None,
    });
    releases.clone().zip(releases.skip(1)).find_map(|((_, old), (at, new))| {
        (old != new && at.duration_since(began).abs() < UPGRADE_NEARBY)
            .then(|| format!(" The controller changed from {old} to {new} at about that time, which may be the cause."))
    })
}
