//! The nodes that drift, and the fields that make them.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use plumbline_history::{Claim, Conditions, Event};
use plumbline_reports::rehearsal::Drifted;
use plumbline_steps::{
    TRIAL_LABEL,
    manifests::{Kind, ObjectId},
};
use serde_json::Value;

use super::Phase;

impl Phase<'_> {
    pub(super) fn drifted(&self) -> Vec<Drifted> {
        let mut first_marks = BTreeMap::new();
        for (index, record) in self.until_tried().iter().enumerate() {
            let Event::Claim(change) = &record.event else { continue };
            let claim = change.object();
            if claim.conditions.is_true(Conditions::DRIFTED) {
                first_marks.entry(&claim.meta.name).or_insert((index, claim));
            } else if index < self.first_record() {
                first_marks.remove(&claim.meta.name);
            }
        }
        let is_own = |(index, claim): &(usize, &Arc<Claim>)| {
            *index >= self.first_record() && claim.meta.label(TRIAL_LABEL).is_none()
        };
        let entry = |(_, claim): (_, &Arc<Claim>)| {
            let reason = claim
                .conditions
                .get(Conditions::DRIFTED)
                .map(|it| it.reason.clone())
                .unwrap_or_default();
            Drifted {
                claim: claim.meta.name.clone(),
                node: claim.node.clone(),
                pool: claim.meta.pool().unwrap_or_default().into(),
                field: self.field(claim, &reason),
                replaced: !self.tried.claims.contains_key(&claim.meta.name),
                reason,
            }
        };
        first_marks.into_values().filter(is_own).map(entry).collect()
    }

    fn field(&self, claim: &Claim, reason: &str) -> String {
        let pool = ObjectId::new(Kind::NodePool, None, claim.meta.pool().unwrap_or_default());
        let class =
            ObjectId::new(Kind::NodeClass, None, claim.node_class.as_deref().unwrap_or_default());
        let of_class = |field: &str| (&class, vec![format!("spec.{field}")]);
        let (owner, fields) = match reason {
            "NodePoolDrifted" => {
                let is_hashed = |it: &String| {
                    it.starts_with("spec.template.") && !it.ends_with(".requirements")
                };
                (&pool, self.edits(&pool).into_iter().filter(is_hashed).collect())
            }
            "NodeClassDrift" => (
                &class,
                self.edits(&class)
                    .into_iter()
                    .filter(|it| !it.ends_with("SelectorTerms"))
                    .collect(),
            ),
            "RequirementsDrifted" => (&pool, self.unmet_requirements(claim)),
            "AMIDrift" => of_class("amiSelectorTerms"),
            "SubnetDrift" => of_class("subnetSelectorTerms"),
            "SecurityGroupDrift" => of_class("securityGroupSelectorTerms"),
            "InstanceTypeNotFound" => {
                return format!("its instance type, which {pool} no longer offers");
            }
            _ => return "a field that Karpenter does not name".into(),
        };
        match fields.is_empty() {
            true => format!(
                "the hash of {owner}, which is not the claim's although no field was edited here"
            ),
            false => format!("{} of {owner}", fields.join(", ")),
        }
    }

    fn edits(&self, id: &ObjectId) -> Vec<String> {
        let mut paths = Vec::new();
        if let Some((old, new)) =
            self.start.and_then(|it| it.specs.get(id)).zip(self.end.specs.get(id))
        {
            differences("spec", old, new, &mut paths);
        }
        paths
    }

    fn unmet_requirements(&self, claim: &Claim) -> Vec<String> {
        let pool = claim.meta.pool().and_then(|name| self.settled.pools.get(name));
        let requirements = pool.iter().flat_map(|it| &it.template).flat_map(|it| &it.requirements);
        let unmet = requirements.filter(|it| !it.allows(claim.meta.label(&it.key))).map(|it| {
            let has = claim.meta.label(&it.key).unwrap_or("no such label");
            format!("spec.template.spec.requirements[{}] (the node has {has})", it.key)
        });
        unmet.collect()
    }
}

/// Only paths, since a value such as user data may be secret. A list counts as one value.
fn differences(path: &str, old: &Value, new: &Value, into: &mut Vec<String>) {
    let keys = [old, new].into_iter().filter_map(Value::as_object).flat_map(|it| it.keys());
    match BTreeSet::from_iter(keys) {
        _ if old == new => {}
        keys if keys.is_empty() => into.push(path.to_owned()),
        keys => keys
            .into_iter()
            .for_each(|key| differences(&format!("{path}.{key}"), &old[key], &new[key], into)),
    }
}
