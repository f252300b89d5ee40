//! EC2 has no instance to give, or the account may have no more.

use super::prelude::*;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Lack {
    Vcpus,
    SpotQuota,
    /// With EC2's code.
    Quota(&'static str),
    Addresses,
    Reservation,
    NotOffered,
    Instances,
}

const SHORTAGES: [&str; 6] = [
    "InsufficientInstanceCapacity",
    "UnfulfillableCapacity",
    "InsufficientCapacityOnOutpost",
    "InsufficientHostCapacity",
    "SpotMaxPriceTooLow",
    "no Spot capacity available",
];
const QUOTAS: [&str; 4] =
    ["MaxFleetCountExceeded", "FleetQuotaExceeded", "InstanceLimitExceeded", "VolumeLimitExceeded"];

pub fn find(context: &Context) -> Vec<Trouble> {
    let groups = context.groups(|it| lacks(it).into_iter().map(|lack| (lack, it.any_pool())));
    let trouble = |((lack, pool), group): ((Lack, Option<&str>), Group)| {
        let (types, zones) = (group.each(instance_types), group.each(zones));
        let of = if types.is_empty() { String::new() } else { format!(" for {}", list(&types)) };
        let place = if zones.is_empty() { String::new() } else { format!(" in {}", list(&zones)) };
        let found = |start| group.0.iter().rev().find_map(|it| word_after(&it.text, start));
        let raise = "in Service Quotas, under Amazon EC2";
        let (mut message, next) = match lack {
            Lack::Instances => {
                let codes = group.each(|it| {
                    SHORTAGES
                        .into_iter()
                        .filter(|code| !code.contains(' ') && text(it).contains(code))
                });
                let codes = if codes.is_empty() {
                    "every instance type that was asked for is unavailable".into()
                } else {
                    list(&codes)
                };
                let spot = if group.0.iter().any(|it| it.says(&["Spot"])) { "Spot " } else { "" };
                (
                    format!("EC2 has insufficient {spot}capacity{of}{place} ({codes})."),
                    "Let the NodePool use more instance types and zones, or on-demand as well as spot. Karpenter tries each offering again after 3 minutes. For a type that you must have, reserve capacity.".to_owned(),
                )
            }
            Lack::Vcpus => {
                let limit =
                    found("vCPU limit of ").map(|it| format!(" of {it}")).unwrap_or_default();
                (
                    format!(
                        "The account has used up its vCPU quota{limit}{of} (VcpuLimitExceeded)."
                    ),
                    format!(
                        "Raise the quota of running On-Demand instances for that family {raise}, or let the NodePool use other families."
                    ),
                )
            }
            Lack::SpotQuota => (
                format!(
                    "The account has used up its Spot quota{of} (MaxSpotInstanceCountExceeded)."
                ),
                format!(
                    "Raise the quota of Spot instance requests for that family {raise}, or let the NodePool use on-demand."
                ),
            ),
            Lack::Quota(code) => (
                format!("The account has used up a quota ({code})."),
                "Raise that quota in Service Quotas, or free some of what counts against it."
                    .to_owned(),
            ),
            Lack::Addresses => {
                let subnets = group.each(|it| {
                    it.text.match_indices("subnet-").filter_map(|(at, _)| word(&it.text[at..]))
                });
                (
                    format!("There are no free IP addresses in {}{place} (InsufficientFreeAddressesInSubnet).", some("subnet", &subnets)),
                    "Add larger subnets to the node class's subnetSelectorTerms, or free addresses, as by lowering the VPC CNI's warm targets.".to_owned(),
                )
            }
            Lack::Reservation => (
                format!(
                    "The capacity reservation{of}{place} is used up (ReservationCapacityExceeded)."
                ),
                "Enlarge the reservation, or let the NodePool use on-demand as well as reserved."
                    .to_owned(),
            ),
            Lack::NotOffered => (
                format!("EC2 offers no capacity{of}{place} (Unsupported)."),
                "Let the NodePool use other instance types, or keep it out of that zone."
                    .to_owned(),
            ),
        };
        let claims = group.each(|it| it.claim);
        if !claims.is_empty() {
            message += &format!(" The launch of {} was refused.", some("NodeClaim", &claims));
        }
        let recovery = &context.recovery;
        let resolution = group.resolution(
            |_| (),
            |it| recovery.launched(it).or_else(|| recovery.not_repeated(it, RETRIED_WITHIN)),
        );
        let subjects = pool.into_iter().chain(types).chain(zones).map(str::to_owned).collect();
        let explanation =
            Explanation { subjects, message, next, lasting: resolution == Resolution::Lasting };
        context.trouble(TroubleKind::NoCapacity, (lack, pool), &group, explanation)
    };
    groups.into_iter().map(trouble).collect()
}

/// A line about one offering has EC2's code as its reason.
fn text<'a>(it: &'a Symptom) -> &'a str {
    let is_of_an_offering = it.text.starts_with("removing offering");
    let reason = it.details().and_then(|it| it.reason.as_deref()).filter(|_| is_of_an_offering);
    reason.unwrap_or(&it.text)
}

fn lacks(it: &Symptom) -> Vec<Lack> {
    let text = text(it);
    let says = |signs: &[&str]| signs.iter().any(|sign| text.contains(sign));
    let signs: [(&[&str], Lack); 6] = [
        (&["VcpuLimitExceeded", "VCPULimitExceeded"], Lack::Vcpus),
        (&["MaxSpotInstanceCountExceeded", "SpotQuotaExceeded"], Lack::SpotQuota),
        (&["InsufficientFreeAddressesInSubnet"], Lack::Addresses),
        (&["ReservationCapacityExceeded"], Lack::Reservation),
        (&["Unsupported: "], Lack::NotOffered),
        (&SHORTAGES, Lack::Instances),
    ];
    let quotas = QUOTAS.into_iter().filter(|code| text.contains(code)).map(Lack::Quota);
    let stated = signs.into_iter().filter(|(signs, _)| says(signs)).map(|(_, lack)| lack);
    let mut lacks: Vec<_> = stated.chain(quotas).collect();
    // A fleet that fails for any reason adds this code, and the error's own fields repeat it.
    if lacks.len() > 1 && !says(&["InsufficientInstanceCapacity"]) {
        lacks.retain(|lack| *lack != Lack::Instances);
    }
    // Karpenter also calls a missing node class a lack of capacity.
    let is_unexplained = lacks.is_empty() && !it.understood.get();
    if is_unexplained
        && says(&[
            "insufficient capacity",
            "no capacity offerings are",
            "were unavailable during launch",
        ])
    {
        lacks.push(Lack::Instances);
    }
    lacks
}

fn instance_types<'a>(it: &'a Symptom) -> Vec<&'a str> {
    let named = ["have sufficient ", "requested instance type "];
    let named = named.into_iter().flat_map(|start| words_after(&it.text, start));
    let field = it.details().and_then(|it| it.instance_type.as_deref());
    named.filter(|name| name.contains('.')).chain(field).collect()
}

fn zones<'a>(it: &'a Symptom) -> Vec<&'a str> {
    let named = ["Zone you requested ", "requested Availability Zone ", " capacity in "];
    let named = named.into_iter().flat_map(|start| words_after(&it.text, start));
    let field = it.details().and_then(|it| it.zone.as_deref());
    named.filter(|name| name.contains('-')).chain(field).collect()
}
