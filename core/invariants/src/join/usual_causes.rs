//! Why an instance of a log or a dump may not have joined. A live run has a diagnosis instead.

use foldhash::HashMap;

use crate::prelude::*;

const ROLE: &str = "the node role has no access entry and is not in aws-auth";
const IMAGE: &str = "the image does not suit amiFamily or the user data";
const NETWORK: &str = "the subnet or a security group cuts it off from the API server, EC2 or ECR";

pub struct Causes<'a> {
    history: &'a IndexedHistory<'a>,
    /// For each pool, the claim that was launched last among those that joined.
    joined: HashMap<&'a str, &'a NodeTimeline<'a>>,
}

impl<'a> Causes<'a> {
    pub fn of(history: &'a IndexedHistory<'a>) -> Self {
        let mut joined = HashMap::<_, &NodeTimeline>::default();
        let has_joined = |it: &&NodeTimeline| it.lifecycle.node.is_some() && !history.is_live();
        for timeline in history.timelines.iter().filter(has_joined) {
            let Some(pool) = pool_of(timeline) else { continue };
            let last = joined.entry(pool).or_insert(timeline);
            if created(last) < created(timeline) {
                *last = timeline;
            }
        }
        Self { history, joined }
    }

    /// Adds the likely causes and the command that tells them apart, all of which are about AWS.
    pub fn add_to(&self, note: Note, timeline: &NodeTimeline, has_ended: bool) -> Note {
        let is_on_aws =
            timeline.lifecycle.instance.as_ref().is_none_or(|id| id.0.starts_with("i-"));
        let registration =
            timeline.claim.last().and_then(|it| it.value.conditions.get(Conditions::REGISTERED));
        let has_node = timeline.node.first().is_some()
            || registration.is_some_and(|it| {
                ["UnregisteredTaintNotFound", "MultipleNodesFound"].contains(&&*it.reason)
            });
        if self.history.is_live() || !is_on_aws || has_node {
            return note;
        }
        let class = self.class_of(timeline);
        let causes = match has_ended {
            true => of_early_end(timeline, class.as_deref()),
            false => self.of_silence(timeline, class.as_deref()),
        };
        note.adding(&causes).adding(&self.next_step(timeline, class.as_deref(), has_ended))
    }

    /// The one that its claim names, or else the only one in the input.
    fn class_of(&self, timeline: &NodeTimeline) -> Option<Seen<'a, NodeClass>> {
        let classes = &self.history.all.node_classes;
        match timeline.claim.last().and_then(|claim| claim.value.node_class.as_deref()) {
            Some(name) => classes.named(name).last()?.last(),
            None => classes.iter().next().filter(|_| classes.iter().nth(1).is_none())?.last(),
        }
    }

    fn of_silence(&self, timeline: &NodeTimeline, class: Option<&NodeClass>) -> String {
        let image = timeline.claim.last().and_then(|claim| claim.value.image.as_deref());
        let fit = class.map_or(Fit::Unknown, |class| fit(class, image));
        let sibling = pool_of(timeline).and_then(|pool| self.joined.get(pool));
        let sibling =
            sibling.filter(|it| created(timeline).is_some() && created(it) >= created(timeline));
        let bootstrap = class.and_then(|class| class.bootstrap.as_ref());
        let mut causes = vec![ROLE.to_owned(), NETWORK.to_owned()];
        match (fit, sibling) {
            (Fit::Wrong(how), _) => return format!("The likely cause: {how}."),
            (_, Some(sibling)) => {
                return format!(
                    "{} of the same pool was created no earlier and joined, so a failure would lie in \
                     what differs: its zone's subnet, or the image for its instance type.",
                    sibling.name()
                );
            }
            (Fit::Doubtful(how), None) => causes.insert(0, how),
            (Fit::Unknown, None) => causes.insert(1, IMAGE.into()),
            (Fit::Right, None) if bootstrap.is_some_and(|it| it.has_user_data) => {
                causes.insert(1, "the class's own userData fails".into())
            }
            (Fit::Right, None) => {}
        }
        if bootstrap.is_some_and(|it| it.refuses_public_address) {
            causes
                .push("it gets no public address, and has no NAT gateway or VPC endpoints".into());
        }
        format!("The usual causes of not joining: {}.", causes.join("; "))
    }

    fn next_step(
        &self,
        timeline: &NodeTimeline,
        class: Option<&NodeClass>,
        has_ended: bool,
    ) -> String {
        let history = self.history;
        let word = |name: &str, instead: &str| {
            if is_plain(name) { name.to_owned() } else { instead.to_owned() }
        };
        let (claim, instance) =
            (word(timeline.name(), "NODECLAIM"), word(timeline.instance_name(), "ID"));
        let by_hand = match has_ended {
            true => format!(
                "`aws ec2 describe-instances --instance-ids {instance}` gives the StateReason for about an hour"
            ),
            false => format!(
                "`aws ec2 get-console-output --latest --instance-id {instance}` shows how far it booted"
            ),
        };
        let is_before_v1 = history.advice().claims != "nodeclaims"
            || history.release(history.end).is_some_and(|release| release.major == 0);
        let ends = [Milestone::Deleting, Milestone::ClaimGone];
        let is_gone = ends.into_iter().any(|end| timeline.reached(end).is_some());
        if is_before_v1 {
            format!("`plumbline diagnose {claim}` needs Karpenter v1, but {by_hand}.")
        } else if is_gone {
            let class = word(class.map_or("", |class| &class.meta.name), "NAME");
            format!(
                "`plumbline diagnose {claim}` needs the claim, so once it has gone run `plumbline diagnose --node-class {class}`; {by_hand}."
            )
        } else {
            format!("`plumbline diagnose {claim}` looks for the cause.")
        }
    }
}

fn of_early_end(timeline: &NodeTimeline, class: Option<&NodeClass>) -> String {
    const KEY: &str = "may not use the KMS key of its volume";
    let reason = timeline.instance.last().and_then(|it| it.value.state_reason.as_deref());
    let with_key = class.filter(|class| class.bootstrap.as_ref().is_some_and(|it| it.has_kms_key));
    if reason.is_some_and(|reason| reason.contains("KMS")) {
        format!("The cause: the controller's role {KEY}.")
    } else if let Some(class) = with_key {
        format!(
            "The likely cause: {} sets a kmsKeyID, and the controller's role {KEY}.",
            class.meta.name
        )
    } else {
        format!(
            "The usual causes of so early an end: the controller's role {KEY}; the account is at its \
             EBS quota; a policy of the account terminated it."
        )
    }
}

/// Whether a class's images can boot from the user data that Karpenter writes for it.
enum Fit {
    Right,
    Wrong(String),
    Doubtful(String),
    Unknown,
}

fn fit(class: &NodeClass, launched: Option<&str>) -> Fit {
    let Some(bootstrap) = &class.bootstrap else { return Fit::Unknown };
    // An alias picks the family and the image together.
    let Some(family) = bootstrap.family.as_deref().map(one_line) else { return Fit::Right };
    let class = &class.meta.name;
    if family == "Custom" {
        return match bootstrap.has_user_data {
            true => Fit::Doubtful(format!(
                "the userData of {class}, which under `amiFamily: Custom` must join the node by itself, fails"
            )),
            false => Fit::Wrong(format!(
                "{class} has `amiFamily: Custom` and no userData, so nothing starts the kubelet"
            )),
        };
    }
    let suits = |own: &str| {
        own == family
            || own == "AL2" && family == "Ubuntu"
            || own == "Windows" && family.starts_with(own)
    };
    let is_launched = |image: &ClassImage| launched.is_some() && image.id.as_deref() == launched;
    let knows_which = bootstrap.images.iter().any(is_launched);
    let mut fit = Fit::Right;
    for image in bootstrap.images.iter().filter(|image| !knows_which || is_launched(image)) {
        let name = one_line(image.name.as_deref().or(image.id.as_deref()).unwrap_or_default());
        match PublishedImage::named(&name) {
            Some(PublishedImage::ForEks(own)) if suits(own) => {}
            Some(PublishedImage::ForEks(own)) => {
                return Fit::Wrong(format!(
                    "{class} puts the {own} image {name} under `amiFamily: {family}`, whose user data it \
                     cannot boot from. Set `amiFamily: {own}`, or select an image for {family}"
                ));
            }
            Some(PublishedImage::WithoutKubelet) if !bootstrap.has_user_data => {
                return Fit::Wrong(format!(
                    "{class} selects {name}, a general-purpose image with no kubelet"
                ));
            }
            _ => {
                let other = if family == "AL2" { "AL2023" } else { "AL2" };
                fit = Fit::Doubtful(format!(
                    "{name}, which {class} selects under `amiFamily: {family}`, is of another family, such as {other}"
                ));
            }
        }
    }
    if bootstrap.images.is_empty() { Fit::Unknown } else { fit }
}

/// A claim's name is that of its pool and a suffix.
fn pool_of<'a>(timeline: &'a NodeTimeline) -> Option<&'a str> {
    timeline.pool().or_else(|| Some(timeline.lifecycle.claim.as_ref()?.rsplit_once('-')?.0))
}

fn created(timeline: &NodeTimeline) -> Option<Timestamp> {
    timeline.when(Milestone::Created).or(timeline.when(Milestone::Launched))
}

/// Whether a name from the input can stand in a command as it is.
fn is_plain(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "-.".contains(c))
}
