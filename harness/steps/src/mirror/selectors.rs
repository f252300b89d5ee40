//! Gives each selector of a node class something to find.

use std::collections::{BTreeMap, BTreeSet};

use plumbline_fixtures::inventory::{Accelerator, Image, Inventory, Selectable, Term};
use plumbline_history::{Conditions, keys};
use serde::Deserialize;
use serde_json::Value;

use super::Assumptions;
use crate::manifests::{Kind, Manifest, Manifests};

const GPUS: &str = "karpenter.k8s.aws/instance-gpu-count";
const NEURONS: &str = "karpenter.k8s.aws/instance-accelerator-count";

/// The field of a class's `spec`, that of its `status`, and the condition that says it found none.
const SELECTORS: [(Selectable, &str, &str, &str); 3] = [
    (Selectable::Subnet, "subnetSelectorTerms", "subnets", "SubnetsReady"),
    (
        Selectable::SecurityGroup,
        "securityGroupSelectorTerms",
        "securityGroups",
        "SecurityGroupsReady",
    ),
    (Selectable::Image, "amiSelectorTerms", "amis", "AMIsReady"),
];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct SelectorTerm {
    id: Option<String>,
    name: Option<String>,
    alias: Option<String>,
    ssm_parameter: Option<String>,
    tags: BTreeMap<String, String>,
}

/// What is known comes first, so that a term which two classes share finds the same for both.
pub fn furnish(
    inventory: &mut Inventory,
    classes: &[&Manifest],
    start: &Manifests,
    assumptions: &mut Assumptions,
) {
    for class in start.of_kind(Kind::NodeClass) {
        for (kind, field, status, condition) in SELECTORS {
            let mut found = from_status(inventory, kind, class.items(&format!("/status/{status}")));
            if found.is_empty() && kind == Selectable::Image {
                found = images_in_use(inventory, class, start);
            }
            if found.is_empty() && class.condition(condition) != Some("False") {
                continue;
            }
            for term in terms(class, field).iter().filter_map(|it| it.term(kind)) {
                let known = inventory.selections.entry(term).or_insert_with(|| found.clone());
                *known = &*known & &found;
            }
        }
    }
    for (kind, field, ..) in SELECTORS {
        let mut guessed = Vec::new();
        for class in classes {
            for (position, term) in terms(class, field).iter().enumerate() {
                // A status leaves out an image that a newer one of the same class supersedes.
                let is_superseded = kind == Selectable::Image
                    && term.id.is_some()
                    && start.objects.get(&class.id) == Some(class)
                    && !class.items("/status/amis").is_empty();
                if !is_superseded && make_up(inventory, kind, term, position) {
                    guessed.push(&class.id);
                }
            }
        }
        let what = match kind {
            Selectable::Subnet => "subnets",
            Selectable::SecurityGroup => "security groups",
            Selectable::Image => "images",
        };
        let sentence = format!(
            "No status shows what `{field}` finds for {{}}, so each new term finds {what} of its own."
        );
        assumptions.make_up(&sentence, guessed);
    }
    for class in classes {
        inventory.roles.extend(class.text("/spec/role").map(str::to_owned));
        inventory.instance_profiles.extend(class.text("/spec/instanceProfile").map(str::to_owned));
    }
}

/// The subnets or the security groups that a class has.
pub fn selected(inventory: &Inventory, class: &Manifest, kind: Selectable) -> BTreeSet<String> {
    let fields = SELECTORS.iter().filter(|it| it.0 == kind).map(|it| it.1);
    let found = fields.flat_map(|field| terms(class, field)).flat_map(|it| {
        let by_term = it.term(kind).and_then(|term| inventory.selections.get(&term));
        by_term.into_iter().flatten().cloned().chain(it.id)
    });
    found.collect()
}

/// What the image of a claim must be like.
pub fn image_of(claim: &Manifest) -> Image {
    let accelerator = match (claim.label(GPUS), claim.label(NEURONS)) {
        (Some(_), _) => Accelerator::Nvidia,
        (_, Some(_)) => Accelerator::Neuron,
        _ => Accelerator::None,
    };
    let is_arm = claim.label(keys::ARCHITECTURE) == Some("arm64");
    Image { name: "unknown".into(), is_arm, accelerators: [accelerator].into() }
}

fn terms(class: &Manifest, field: &str) -> Vec<SelectorTerm> {
    // The API server refuses a class whose terms cannot be read.
    Deserialize::deserialize(&class.body["spec"][field]).unwrap_or_default()
}

impl SelectorTerm {
    /// Nothing for an id, which needs no looking up.
    fn term(&self, kind: Selectable) -> Option<Term> {
        if let Some((family, version)) = self.alias.as_ref().and_then(|it| it.split_once('@')) {
            return Some(Term::Alias { family: family.into(), version: version.into() });
        }
        let name_filter = if kind == Selectable::Image { "name" } else { "group-name" };
        let name = self.name.clone().map(|name| (name_filter.to_owned(), name));
        let tags = self.tags.iter().map(|(key, value)| (format!("tag:{key}"), value.clone()));
        match (&self.id, &self.ssm_parameter) {
            (Some(_), _) => None,
            (_, Some(parameter)) => Some(Term::Parameter(parameter.clone())),
            _ => Some(Term::Filters(kind, tags.chain(name).collect())),
        }
    }
}

fn from_status(inventory: &mut Inventory, kind: Selectable, entries: &[Value]) -> BTreeSet<String> {
    let add = |entry: &Value| {
        let id = entry["id"].as_str()?.to_owned();
        let name = entry["name"].as_str().unwrap_or(&id).to_owned();
        match kind {
            Selectable::Subnet => {
                inventory.subnets.insert(id.clone(), entry["zone"].as_str()?.into());
            }
            Selectable::SecurityGroup => drop(inventory.security_groups.insert(id.clone(), name)),
            Selectable::Image => {
                let requirements = || entry["requirements"].as_array().into_iter().flatten();
                let has = |key: &str| {
                    requirements().any(|it| it["key"] == key && it["operator"] == "Exists")
                };
                let image = inventory.images.entry(id.clone()).or_default();
                image.name = name;
                image.is_arm = requirements().any(|it| it["values"][0] == "arm64");
                image.accelerators.insert(match (has(GPUS), has(NEURONS)) {
                    (true, _) => Accelerator::Nvidia,
                    (_, true) => Accelerator::Neuron,
                    _ => Accelerator::None,
                });
            }
        }
        Some(id)
    };
    entries.iter().filter_map(add).collect()
}

/// A class with no status still selects the images of those of its nodes that have not drifted.
fn images_in_use(
    inventory: &mut Inventory,
    class: &Manifest,
    start: &Manifests,
) -> BTreeSet<String> {
    let claims = start.of_kind(Kind::NodeClaim).filter(|it| {
        it.class_name() == Some(&class.id.name) && it.condition(Conditions::DRIFTED) != Some("True")
    });
    let add = |claim: &Manifest| {
        let (id, image) = (claim.text("/status/imageID")?.to_owned(), image_of(claim));
        let known = inventory.images.entry(id.clone()).or_insert_with(|| image.clone());
        known.accelerators.extend(image.accelerators);
        Some(id)
    };
    claims.filter_map(add).collect()
}

/// Whether it had to. An image that is named by id is taken for Arm at every second `position`.
fn make_up(
    inventory: &mut Inventory,
    kind: Selectable,
    selector: &SelectorTerm,
    position: usize,
) -> bool {
    let zones = Vec::from_iter(inventory.zones.keys().cloned());
    let zone = |index: usize| zones.iter().cycle().nth(index).cloned().unwrap_or_default();
    let term = selector.term(kind);
    if term.as_ref().is_some_and(|term| inventory.selections.contains_key(term)) {
        return false;
    }
    let new_id = |prefix: &str, index: usize| {
        format!("{prefix}-0f{:011x}{index:04x}", inventory.selections.len())
    };
    let ids: Vec<_> = match (&term, kind) {
        // The fake cloud makes up the images of an alias as they are asked for.
        (Some(Term::Alias { .. }), _) => Vec::new(),
        (None, _) => selector.id.iter().cloned().collect(),
        (_, Selectable::Subnet) => (0..zones.len()).map(|it| new_id("subnet", it)).collect(),
        (_, Selectable::SecurityGroup) => vec![new_id("sg", 0)],
        (_, Selectable::Image) => {
            let count = if named_architecture(selector).is_some() { 1 } else { 2 };
            (0..count).map(|it| new_id("ami", it)).collect()
        }
    };
    let before = inventory.subnets.len() + inventory.security_groups.len() + inventory.images.len();
    for (index, id) in ids.iter().enumerate() {
        let (index, name) = (if term.is_some() { index } else { position }, id.clone());
        match kind {
            Selectable::Subnet => _ = inventory.subnets.entry(name).or_insert(zone(index)),
            Selectable::SecurityGroup => {
                inventory.security_groups.entry(id.clone()).or_insert(name);
            }
            Selectable::Image => {
                let is_arm = named_architecture(selector).unwrap_or(index % 2 == 1);
                inventory.images.entry(id.clone()).or_insert(Image {
                    name,
                    is_arm,
                    ..Image::default()
                });
            }
        }
    }
    let after = inventory.subnets.len() + inventory.security_groups.len() + inventory.images.len();
    match term {
        Some(term) => inventory.selections.insert(term, ids.into_iter().collect()).is_none(),
        None => after > before,
    }
}

/// Whether the term's name says Arm, if it says either.
fn named_architecture(selector: &SelectorTerm) -> Option<bool> {
    let name = selector.name.as_ref().or(selector.ssm_parameter.as_ref())?;
    let says = |words: [&str; 2]| words.iter().any(|word| name.contains(word));
    let is_arm = says(["arm64", "aarch64"]);
    (is_arm || says(["x86_64", "amd64"]) || selector.ssm_parameter.is_some()).then_some(is_arm)
}
