use std::collections::BTreeMap;

use plumbline_history::{Conditions, Event, Status, Verb};
use plumbline_reports::rehearsal::Rejected;
use plumbline_steps::manifests::{Kind, ObjectId};

use super::Phase;

impl Phase<'_> {
    pub(super) fn rejected(&self) -> Vec<Rejected> {
        let pools =
            self.tried.pools.iter().map(|(name, it)| (Kind::NodePool, name, &it.conditions));
        let classes = self
            .tried
            .node_classes
            .iter()
            .map(|(name, it)| (Kind::NodeClass, name, &it.conditions));
        let mut all = BTreeMap::new();
        for (kind, name, conditions) in
            pools.chain(classes).filter(|it| !it.2.is_true(Conditions::READY))
        {
            let id = ObjectId::new(kind, None, name);
            // A trial's copy has no origin.
            if let Some(origin) = self.prepared.origins.get(&id) {
                all.insert(
                    id.to_string(),
                    (Some(origin.clone()), false, why_not_ready(conditions)),
                );
            }
        }
        for it in &self.end.refusals {
            all.insert(it.id.to_string(), (Some(it.origin.clone()), true, it.reason.clone()));
        }
        all.extend(
            self.refused_claim()
                .map(|reason| ("the controller's new NodeClaims".into(), (None, true, reason))),
        );
        all.into_iter()
            .map(|(object, (origin, refused, reason))| Rejected { object, origin, refused, reason })
            .collect()
    }

    /// As when a controller makes claims that the CRDs of an earlier release do not allow.
    pub(super) fn refused_claim(&self) -> Option<String> {
        self.events().rev().find_map(|event| match event {
            Event::ApiWrite(it)
                if (it.verb, it.status, &*it.resource) == (Verb::Create, 422, "nodeclaims") =>
            {
                it.error.clone()
            }
            _ => None,
        })
    }
}

fn why_not_ready(conditions: &Conditions) -> String {
    let with = |status: Status| {
        let parts = conditions
            .0
            .iter()
            .filter(|(kind, it)| *kind != Conditions::READY && it.status == status);
        let parts = parts.map(|(kind, it)| {
            format!(
                "{kind} is {status:?} ({})",
                if it.message.is_empty() { &it.reason } else { &it.message }
            )
        });
        Some(Vec::from_iter(parts).join("; ")).filter(|it| !it.is_empty())
    };
    let why = with(Status::False).or_else(|| with(Status::Unknown));
    format!(
        "it is not Ready: {}",
        why.as_deref().unwrap_or("the controller does not take it for its own")
    )
}
