//! AWS or the API server refuses the controller a call.

use super::prelude::*;

const DENIALS: [&str; 11] = [
    "ot authorized to perform",
    "UnauthorizedOperation",
    "AccessDenied",
    "AuthFailure",
    "isn't authorized to call",
    "unauthorized to call",
    "permission is not allowed",
    "ot authorized for images",
    "AuthCheckFailed",
    "SpotSLRCreationFailed",
    "AMIAuthorizationFailure",
];
const NO_CREDENTIALS: [&str; 8] = [
    "WebIdentityErr",
    "NoCredentialProviders",
    "failed to refresh cached credentials",
    "failed to retrieve credentials",
    "InvalidIdentityToken",
    "InvalidClientTokenId",
    "ExpiredToken",
    "not able to validate the provided access credentials",
];

/// The release whose controller policy first has each action, for those added since v0.31.
const NEEDED_SINCE: [(&str, Version); 11] = [
    ("iam:AddRoleToInstanceProfile", Version::new(0, 32, 0)),
    ("iam:CreateInstanceProfile", Version::new(0, 32, 0)),
    ("iam:DeleteInstanceProfile", Version::new(0, 32, 0)),
    ("iam:GetInstanceProfile", Version::new(0, 32, 0)),
    ("iam:RemoveRoleFromInstanceProfile", Version::new(0, 32, 0)),
    ("iam:TagInstanceProfile", Version::new(0, 32, 0)),
    ("ec2:DescribeCapacityReservations", Version::new(1, 3, 0)),
    ("iam:ListInstanceProfiles", Version::new(1, 7, 0)),
    ("ec2:DescribePlacementGroups", Version::new(1, 11, 0)),
    ("ec2:DescribeInstanceStatus", Version::new(1, 12, 0)),
    ("arc-zonal-shift:GetManagedResource", Version::new(1, 12, 0)),
];

/// What refused, the most telling first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Denier {
    Rbac,
    Credentials,
    SpotRole,
    Image,
    ControlPolicy,
    Boundary,
    EndpointPolicy,
    SessionPolicy,
    ResourcePolicy,
    ExplicitDeny,
    NoAllow,
    Unstated,
}

pub fn find(context: &Context) -> Vec<Trouble> {
    let groups = context.groups(|it| denier(it).map(|denier| action(it, denier)));
    let trouble = |(action, group): (Option<String>, Group)| {
        let denier = group.0.iter().filter_map(|it| denier(it)).min().unwrap_or(Denier::Unstated);
        let roles = group.each(role);
        let who = match roles.is_empty() {
            true => "The controller".to_owned(),
            false if denier == Denier::Rbac => format!("The controller's account {}", list(&roles)),
            false => format!("The controller's role {}", list(&roles)),
        };
        let what = action.as_deref().unwrap_or("a call to AWS");
        let on = group.0.iter().rev().find_map(|it| resource(&it.text));
        let on = on.map(|resource| format!(" on {resource}")).unwrap_or_default();
        let (why, mut next) = explain(denier, what);
        let code = ["UnauthorizedOperation", "AccessDenied"]
            .into_iter()
            .find(|code| group.last().says(&[code]));
        let code = code.map(|code| format!(" ({code})")).unwrap_or_default();
        let mut message = format!("{who} is denied {what}{on}{why}{code}.");
        if action.is_none() || matches!(denier, Denier::Credentials | Denier::Image) {
            message += &format!(" The error is: {}.", quoted(&group.last().text));
        }
        if let Some((_, since)) = NEEDED_SINCE.iter().find(|(known, _)| *known == what) {
            message += &format!(" Karpenter has needed this since {since}.");
        }
        let (claims, classes) = (group.each(|it| it.claim), group.each(|it| it.class));
        if !claims.is_empty() {
            message += &format!(" This holds up {}.", some("NodeClaim", &claims));
        } else if !classes.is_empty() {
            message += &format!(" This holds up node class {}.", list(&classes));
        }
        if denier == Denier::Unstated && group.last().says(&["Encoded authorization"]) {
            next += " `aws sts decode-authorization-message` tells more, given the encoded message in the log.";
        }
        let lasting = resolution(context, &group, what) == Resolution::Lasting;
        let subjects = action.iter().cloned().chain(roles.into_iter().map(str::to_owned)).collect();
        let explanation = Explanation { subjects, message, next, lasting };
        context.trouble(TroubleKind::AccessDenied, &action, &group, explanation)
    };
    groups.into_iter().map(trouble).collect()
}

/// The call that it says was denied, if it is a denial.
pub fn denied_call(it: &Symptom) -> Option<String> {
    Some(action(it, denier(it)?).unwrap_or_else(|| "a call to AWS".into()))
}

fn denier(it: &Symptom) -> Option<Denier> {
    const STATED: [(&[&str], Denier); 9] = [
        (&["ServiceLinkedRoleCreationNotPermitted", "SpotSLRCreationFailed"], Denier::SpotRole),
        (&["ot authorized for images", "AMIAuthorizationFailure"], Denier::Image),
        (&["service control policy", "resource control policy"], Denier::ControlPolicy),
        (&["permissions boundary", "permission boundary"], Denier::Boundary),
        (&["VPC endpoint policy"], Denier::EndpointPolicy),
        (&["session policy"], Denier::SessionPolicy),
        (&["resource-based policy"], Denier::ResourcePolicy),
        (&["explicit deny"], Denier::ExplicitDeny),
        (&["no identity-based policy"], Denier::NoAllow),
    ];
    // Other programs' events are about their own roles.
    if it.event().is_some_and(|event| event.kind == Some(Kind::Pod)) {
        return None;
    }
    if it.says(&["is forbidden: User"]) && it.says(&[" cannot "]) {
        return Some(Denier::Rbac);
    }
    if it.says(&NO_CREDENTIALS) || it.says(&["sts:AssumeRoleWithWebIdentity"]) {
        return Some(Denier::Credentials);
    }
    let stated = || STATED.into_iter().find(|(signs, _)| it.says(signs)).map(|(_, denier)| denier);
    it.says(&DENIALS).then(|| stated().unwrap_or(Denier::Unstated))
}

fn action(it: &Symptom, denier: Denier) -> Option<String> {
    let text = it.text.as_str();
    if denier == Denier::Rbac {
        let (verb, resource) = (word_after(text, " cannot ")?, word_after(text, " resource \"")?);
        return Some(format!("{verb} {resource}"));
    }
    let starts = ["to perform: ", "to perform ", "to call "];
    let is_action = |word: &&str| word.split_once(':').is_some_and(|(_, name)| !name.is_empty());
    let named = starts.into_iter().flat_map(|start| words_after(text, start)).find(is_action);
    let named = named.or_else(|| {
        before(text, " permission is not allowed")
            .rsplit(' ')
            .next()
            .filter(|_| text.contains(" permission is not allowed"))
    });
    // Version 2 of the SDK names the operation, as in `operation error EC2: DescribeImages`.
    let operation = || {
        let (service, rest) = after(text, "operation error ")?.split_once(": ")?;
        Some(format!("{}:{}", service.to_lowercase().replace(' ', "-"), word(rest)?))
    };
    match denier {
        Denier::Credentials => named.map(str::to_owned),
        Denier::SpotRole => Some("iam:CreateServiceLinkedRole".into()),
        _ => (named.map(str::to_owned).or_else(operation)).or_else(|| {
            it.says(&["fleet error", "creating fleet"]).then(|| "ec2:CreateFleet".into())
        }),
    }
}

fn role<'a>(it: &'a Symptom) -> Option<&'a str> {
    let user =
        word_after(&it.text, "User: ").or_else(|| word_after(&it.text, "forbidden: User "))?;
    Some(after(user, ":assumed-role/").map_or(user, |session| before(session, "/")))
}

fn resource(text: &str) -> Option<String> {
    let rest = after(text, " on resource: ")?;
    let ends = [" because ", " with an explicit", ". ", "\n", ", "];
    Some(quoted(ends.into_iter().fold(rest, before)))
}

/// The end of the sentence, and the next step.
fn explain(denier: Denier, action: &str) -> (&'static str, String) {
    let in_vain = "Widening the controller's own policy will not help.";
    match denier {
        Denier::Rbac => (" by Kubernetes RBAC", "Install the chart of the release that is running, so that its ClusterRole and Roles match the controller.".into()),
        Denier::Credentials => (", since it cannot get valid credentials", "Check the service account's role annotation or Pod Identity association, that the role's trust policy names this cluster, namespace and service account, and that the pod can reach STS.".into()),
        Denier::SpotRole => (", and the account lacks the service-linked role for Spot", "Run `aws iam create-service-linked-role --aws-service-name spot.amazonaws.com` once in this account.".into()),
        Denier::Image => (", since the account may not use the image", "Share the AMI with this account, or select another in the node class.".into()),
        Denier::ControlPolicy => (" by a service control policy (SCP) or another policy of the organization", format!("Ask whoever runs the AWS organization which statement denies {action}. Meet its condition in the node class (often tags, encrypted volumes or IMDSv2), or have the role exempted. {in_vain}")),
        Denier::Boundary => (" by its permissions boundary", format!("Allow {action} in the role's permissions boundary. {in_vain}")),
        Denier::EndpointPolicy => (" by a VPC endpoint policy", format!("Allow {action} in the policy of that service's VPC endpoint. {in_vain}")),
        Denier::SessionPolicy => (" by a session policy", format!("Allow {action} in the session policy, as on the Pod Identity association. {in_vain}")),
        Denier::ResourcePolicy => (" by the resource's own policy", format!("Allow the role {action} in the policy of that resource.")),
        Denier::ExplicitDeny => (" by an explicit deny", format!("Find the Deny statement for {action} among the role's policies, and meet its condition or remove it.")),
        Denier::NoAllow => (", since no identity-based policy of the role allows it", format!("Allow {action} in the controller's IAM policy, as the CloudFormation template of your release does. If it is there, check that its resource and tag conditions name this cluster.")),
        Denier::Unstated => ("", "Compare the controller's IAM policy with the CloudFormation template of your release. If they agree, look up the call in CloudTrail for an SCP or a permissions boundary.".into()),
    }
}

fn resolution(context: &Context, group: &Group, action: &str) -> Resolution {
    let (history, recovery) = (context.history, &context.recovery);
    let answered = |it: &Symptom| {
        let mut later = history.all.calls.iter().rev().take_while(|call| call.at > it.at());
        let name = after(action, ":")?;
        later
            .find(|call| {
                !call.dry_run && call.action == name && call.outcome == CallOutcome::Answered
            })
            .map(|call| call.at)
    };
    // This one is logged once, and the feature then stays off.
    let is_repeated = |it: &Symptom| !it.says(&["permission is not allowed"]);
    let is_a_launch = |it: &Symptom| {
        it.says(&["launching", "creating instance", "Launch"])
            || it.claim.is_some() && it.line().is_none()
    };
    group.resolution(
        |it| it.class.filter(|_| it.claim.is_none()),
        |it| match it.origin {
            Origin::Condition(..) if it.claim.is_none() => {
                recovery.class_ready(it).or_else(|| recovery.pool_ready(it))
            }
            _ => answered(it)
                .or_else(|| recovery.removed(it).filter(|at| *at > it.at() && !is_a_launch(it)))
                .or_else(|| recovery.launched(it).filter(|_| is_a_launch(it) && it.claim.is_some()))
                .or_else(|| recovery.not_repeated(it, RETRIED_WITHIN).filter(|_| is_repeated(it))),
        },
    )
}
