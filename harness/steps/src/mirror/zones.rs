//! The user's region and zones.

use std::collections::{BTreeMap, BTreeSet};

use plumbline_fixtures::inventory::Inventory;
use plumbline_history::keys;

use super::Assumptions;
use crate::manifests::{Kind, Manifest};

const ZONE_ID: &str = "topology.k8s.aws/zone-id";
const USUAL_REGION: &str = "us-east-1";
const USUAL_ZONES: usize = 3;

/// With nothing in it but the region and the zones.
pub fn inventory(
    all: &[&Manifest],
    region: Option<&str>,
    assumptions: &mut Assumptions,
) -> Inventory {
    let mut zones = BTreeMap::<String, Option<&str>>::new();
    for (name, id) in all.iter().flat_map(|it| observed(it)) {
        let known = zones.entry(name.into()).or_default();
        *known = known.or(id);
    }
    let wanted = |key| BTreeSet::from_iter(all.iter().flat_map(|it| required(it, key)));
    let (is_observed, wanted_names) = (!zones.is_empty(), wanted(keys::ZONE));
    let mut named = zones.keys().map(String::as_str).chain(wanted_names.iter().copied());
    let region = named.find_map(region_of).or(region).unwrap_or(USUAL_REGION).to_owned();

    // Where a dump shows the subnets, a pool that asks for another zone must find none there.
    if !all.iter().any(|it| !it.items("/status/subnets").is_empty()) {
        for name in wanted_names.into_iter().filter(|it| region_of(it) == Some(&region)) {
            zones.entry(name.into()).or_default();
        }
        for letter in 'a'..='c' {
            if zones.len() < USUAL_ZONES {
                zones.entry(format!("{region}{letter}")).or_default();
            }
        }
        let sentence = match is_observed {
            true => "No node class has a status, so the zones are taken to be {}.",
            false => "Nothing shows the cluster's zones, so they are taken to be {}.",
        };
        assumptions.make_up(sentence, zones.keys());
    }

    let mut spare_ids = wanted(ZONE_ID);
    spare_ids.retain(|id| zones.values().all(|known| *known != Some(id)));
    let with_id = |(name, id): (String, Option<&str>)| {
        let id = id.or_else(|| spare_ids.pop_first());
        let id = id.map_or_else(|| format!("{name}-id"), str::to_owned);
        (name, id)
    };
    Inventory { region, zones: zones.into_iter().map(with_id).collect(), ..Inventory::default() }
}

/// Names, and ids where they are known.
fn observed(manifest: &Manifest) -> Vec<(&str, Option<&str>)> {
    match manifest.id.kind {
        Kind::NodeClass => (manifest.items("/status/subnets").iter())
            .filter_map(|subnet| Some((subnet["zone"].as_str()?, subnet["zoneID"].as_str())))
            .collect(),
        Kind::NodeClaim | Kind::Node => {
            Vec::from_iter(manifest.label(keys::ZONE).map(|zone| (zone, manifest.label(ZONE_ID))))
        }
        _ => Vec::new(),
    }
}

/// The values that a pool or a workload asks of a label.
fn required<'m>(manifest: &'m Manifest, key: &str) -> Vec<&'m str> {
    let pod = manifest.pod_spec();
    let affinity =
        &pod["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"];
    let terms = affinity["nodeSelectorTerms"].as_array().into_iter().flatten();
    let expressions = terms.filter_map(|term| term["matchExpressions"].as_array()).flatten();
    let demands = expressions.chain(manifest.items("/spec/template/spec/requirements"));
    let demands = demands.filter(|it| it["key"] == key && it["operator"] == "In");
    let values = demands.filter_map(|it| it["values"].as_array()).flatten();
    values.chain([&pod["nodeSelector"][key]]).filter_map(|it| it.as_str()).collect()
}

/// A region's name ends with its first number: `us-west-2-lax-1a` is in `us-west-2`.
fn region_of(zone: &str) -> Option<&str> {
    let number = zone.find(|c: char| c.is_ascii_digit())?;
    let digits = zone[number..].bytes().take_while(u8::is_ascii_digit).count();
    let is_a_name = zone.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-');
    is_a_name.then(|| &zone[..number + digits])
}
