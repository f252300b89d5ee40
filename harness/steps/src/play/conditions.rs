//! Tells from the history whether a condition of a scenario file is met.

use std::{collections::BTreeSet, sync::Arc};

use plumbline_history::{Claim, Cluster, Conditions, Event, Milestone, Pod, Status, keys};
use plumbline_world::{Node, Result, Stop, View};

use super::{Player, workload_of};
use crate::{
    format::{Condition, Name, NodeFilter, Role},
    manifests::Kind,
};

/// Gives what it sees instead, where the condition is not met.
type Test<'t> = Box<dyn Fn(&View) -> Option<String> + Send + Sync + 't>;

impl<'a> Player<'a> {
    pub(super) async fn wait(&self, condition: &Condition) -> Result {
        let what = format!("the time when {condition}");
        if let Condition::Struck(name) = condition {
            return self.fault(name)?.struck().await.map(drop);
        }
        let unmet = self.test(condition)?;
        match is_immediate(condition).then(|| self.world.look(&unmet)) {
            Some(Some(_)) => Err(Stop::GaveUp { waiting_for: what }),
            _ => self.world.until_true(&what, |view| unmet(view).is_none()).await,
        }
    }

    pub(super) async fn expect(&self, condition: &Condition) -> Result {
        let (world, what) = (self.world, condition.to_string());
        if !is_immediate(condition) {
            let outcome = world.must(&what, self.wait(condition)).await;
            if outcome.is_err()
                && let Some(seen) = world.look(self.test(condition)?)
            {
                world.step(format!("in the end it saw {seen}"));
            }
            return outcome;
        }
        let seen = world.look(self.test(condition)?);
        world.check(&what, seen.is_none(), format_args!("{}", seen.as_deref().unwrap_or("that")));
        Ok(())
    }

    /// The oldest working node that passes the filter, once there is one.
    pub(super) async fn node(&self, filter: &NodeFilter) -> Result<Node<'a>> {
        let (passes, what) = (self.filter(filter)?, format!("one of the nodes{filter}"));
        let oldest = self.world.until(&what, |view| {
            let mut claims = view.claims_ever().filter_map(|name| view.cluster.claims.get(name));
            Some(claims.find(|it| is_working(it) && passes(&view.cluster, it))?.meta.name.clone())
        });
        Ok(self.world.node(&oldest.await?))
    }

    fn test<'t>(&'t self, condition: &'t Condition) -> Result<Test<'t>> {
        let recorded = |name, role| self.recorded(name, role);
        Ok(match condition {
            Condition::Ready(name) => {
                let id = self.find(name, Role::Workload)?;
                let (name, wanted) = (
                    self.recorded_name(id),
                    self.given[id].body["spec"]["replicas"].as_u64().unwrap_or(1),
                );
                Box::new(move |view| {
                    let pods = Vec::from_iter(pods_of(&view.cluster, &name));
                    let serving = pods.iter().filter(|pod| serves(view, pod)).count();
                    (serving as u64 != wanted).then(|| format!("{serving} of {wanted} Ready"))
                })
            }
            Condition::Pending(name) => {
                let name = recorded(name, Role::Workload)?;
                Box::new(move |view| {
                    (!pods_of(&view.cluster, &name).any(|pod| pod.unschedulable))
                        .then(|| "none".into())
                })
            }
            Condition::Nodes { count, with } => {
                let passes = self.filter(with)?;
                Box::new(move |view| {
                    let claims = Vec::from_iter(
                        view.cluster.claims.values().filter(|it| passes(&view.cluster, it)),
                    );
                    let working = claims.iter().filter(|it| is_working(it)).count();
                    let others = claims.len() - working;
                    (working != *count || others > 0)
                        .then(|| format!("{working}, and {others} starting or leaving"))
                })
            }
            Condition::Drifted { pool, count } => {
                let pool = recorded(pool, Role::Pool)?;
                Box::new(move |view| {
                    let drifted = claim_states(view, &pool)
                        .filter(|it| it.conditions.is_true(Conditions::DRIFTED));
                    let drifted = BTreeSet::from_iter(drifted.map(|it| &it.meta.name)).len();
                    (drifted != *count).then(|| drifted.to_string())
                })
            }
            Condition::Replaced(pool) => {
                let earlier = self.earlier_claims(pool)?;
                Box::new(move |view| {
                    earlier
                        .iter()
                        .find(|it| view.cluster.claims.contains_key(&it.meta.name))
                        .map(|it| format!("that {} is still there", it.meta.name))
                })
            }
            Condition::Undisturbed(pool) => {
                let earlier = self.earlier_claims(pool)?;
                Box::new(move |view| {
                    let disturbed =
                        earlier.iter().find(|it| was_disturbed(view, it, self.last_action));
                    disturbed.map(|it| format!("that {} was tainted or deleted", it.meta.name))
                })
            }
            Condition::Status { object, condition, is } => {
                let name = recorded(object, Role::PoolOrClass)?;
                let is_pool = self.find(object, Role::PoolOrClass)?.kind == Kind::NodePool;
                Box::new(move |view| {
                    let conditions = match is_pool {
                        true => view.cluster.pools.get(&name).map(|it| &it.conditions),
                        false => view.cluster.node_classes.get(&name).map(|it| &it.conditions),
                    };
                    let status = conditions
                        .and_then(|it| it.get(condition))
                        .map_or(Status::Unknown, |it| it.status);
                    (status != if *is { Status::True } else { Status::False })
                        .then(|| format!("{status:?}"))
                })
            }
            Condition::Refused(name) => {
                let is_refused = self.refusals.contains_key(self.find(name, Role::Any)?);
                Box::new(move |_| (!is_refused).then(|| "that it was taken".into()))
            }
            Condition::Struck(name) => {
                let has_struck = self.fault(name)?.has_struck();
                Box::new(move |_| (!has_struck).then(|| "that it did not".into()))
            }
        })
    }

    fn recorded(&self, name: &Name, role: Role) -> Result<String> {
        Ok(self.recorded_name(self.find(name, role)?))
    }

    fn filter<'t>(
        &self,
        filter: &'t NodeFilter,
    ) -> Result<impl Fn(&Cluster, &Claim) -> bool + use<'t>> {
        let pool = filter.pool.as_ref().map(|it| self.recorded(it, Role::Pool)).transpose()?;
        let workload =
            filter.running.as_ref().map(|it| self.recorded(it, Role::Workload)).transpose()?;
        Ok(move |cluster: &Cluster, claim: &Claim| {
            let pods = || claim.node.iter().flat_map(|node| cluster.pods_on(node));
            pool.as_deref().is_none_or(|pool| claim.meta.pool() == Some(pool))
                && workload.as_ref().is_none_or(|name| pods().any(|pod| workload_of(pod) == *name))
                && filter.labels.iter().all(|(key, value)| claim.meta.label(key) == Some(value))
        })
    }

    /// With none, nothing could be shown of them.
    fn earlier_claims(&self, name: &Name) -> Result<Vec<Arc<Claim>>> {
        let (pool, mut cluster) = (self.recorded(name, Role::Pool)?, Cluster::default());
        self.world.look(|view| {
            view.events().take(self.last_action).for_each(|event| cluster.apply(event))
        });
        let claims =
            Vec::from_iter(cluster.claims.into_values().filter(|it| it.meta.pool() == Some(&pool)));
        match claims.is_empty() {
            true => Err(Stop::GaveUp {
                waiting_for: format!("a node of {name} before the last action"),
            }),
            false => Ok(claims),
        }
    }
}

/// Waiting could not make it true.
fn is_immediate(condition: &Condition) -> bool {
    matches!(condition, Condition::Undisturbed(_) | Condition::Refused(_))
}

pub(super) fn is_working(claim: &Claim) -> bool {
    claim.conditions.is_true(Conditions::INITIALIZED) && claim.meta.deleting.is_none()
}

fn serves(view: &View, pod: &Pod) -> bool {
    let Some(node) = pod.node.as_ref().and_then(|name| view.cluster.nodes.get(name)) else {
        return false;
    };
    let claim = view
        .lives
        .of_node(&node.meta.name)
        .and_then(|it| view.cluster.claims.get(it.claim.as_ref()?));
    pod.is_serving() && claim.map_or(node.meta.pool().is_none(), |it| is_working(it))
}

fn pods_of<'c>(cluster: &'c Cluster, workload: &'c str) -> impl Iterator<Item = &'c Arc<Pod>> {
    cluster.pods.values().filter(move |pod| workload_of(pod) == workload)
}

fn claim_states<'v>(view: &'v View, pool: &'v str) -> impl Iterator<Item = &'v Arc<Claim>> {
    view.events().filter_map(move |event| match event {
        Event::Claim(change) => Some(change.object()).filter(|it| it.meta.pool() == Some(pool)),
        _ => None,
    })
}

fn was_disturbed(view: &View, claim: &Claim, since: usize) -> bool {
    let is_tainted = |event: &Event| {
        matches!(event, Event::Node(it)
            if claim.node.as_ref() == Some(&it.object().meta.name) && it.object().has_taint(keys::DISRUPTED_TAINT))
    };
    view.lives
        .of_claim(&claim.meta.name)
        .is_some_and(|it| it.reached(Milestone::Deleting).is_some())
        || view.events().skip(since).any(is_tainted)
}
