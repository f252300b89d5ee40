use std::{ops::Deref, sync::Arc};

use plumbline_history::{Claim, Conditions, Milestone};

use crate::{Node, Result, Stop, World};

/// The nodes that something runs on.
pub struct Nodes<'w>(Vec<Node<'w>>);

impl World {
    pub(crate) fn nodes(&self, claims: impl IntoIterator<Item = String>) -> Nodes<'_> {
        Nodes(claims.into_iter().map(|claim| self.node(&claim)).collect())
    }
}

impl<'w> Nodes<'w> {
    /// For a scenario that goes on from this many nodes, and proves nothing with another number.
    pub fn exactly<const N: usize>(self) -> Result<[Node<'w>; N]> {
        self.0.try_into().map_err(|nodes: Vec<_>| Stop::GaveUp {
            waiting_for: format!("exactly {N} nodes to go on from, and got {}", nodes.len()),
        })
    }

    pub fn only_node(self) -> Result<Node<'w>> {
        self.exactly().map(|[node]| node)
    }

    pub async fn gone(&self) -> Result {
        for node in &self.0 {
            node.gone().await?;
        }
        Ok(())
    }

    pub async fn first_gone(&self) -> Result {
        let gone = self.0.iter().map(|node| Box::pin(node.gone()));
        match self.0.len() {
            0 => Ok(()),
            _ => futures::future::select_ok(gone).await.map(drop),
        }
    }

    /// Waits until one of them is tainted, and demands that.
    pub async fn must_have_one_picked(&self, why: &str) -> Result {
        let Some(world) = self.0.first().map(|node| node.world) else { return Ok(()) };
        let names: Vec<_> = self.0.iter().map(Node::claim_name).collect();
        let what = format!("one of {} is picked {why}", names.join(", "));
        let picked = futures::future::select_ok(self.0.iter().map(|it| Box::pin(it.tainted())));
        world.must_of(&names, &what, picked).await.map(drop)
    }

    pub async fn drifted(&self) -> Result {
        for node in &self.0 {
            node.must("drifts", node.reaches(Milestone::Drifted)).await?;
        }
        Ok(())
    }

    /// Checks that never more than `count` of them were tainted or deleting. A controller need not
    /// use all of a budget, so fewer accuses nobody, but it does not show the limit either.
    pub fn check_peak_disruption(&self, count: usize) -> Result {
        let Some(world) = self.0.first().map(|node| node.world) else { return Ok(()) };
        let peak = world.look(|view| {
            view.peak(|cluster| self.iter().filter(|it| it.is_disrupted_in(cluster)).count())
        });
        // Only the claims' own watch can accuse: beside the Nodes', it may show an end too late.
        let is_picked = |claim: &&Arc<Claim>| {
            let is = |kind| claim.conditions.is_true(kind);
            (claim.meta.deleting.is_some() || is(Conditions::DISRUPTION_REASON))
                && !is(Conditions::INSTANCE_TERMINATING)
        };
        let certain = world.look(|view| {
            view.peak(|cluster| {
                self.iter()
                    .filter_map(|it| cluster.claims.get(it.claim_name()))
                    .filter(is_picked)
                    .count()
            })
        });
        let what = format!("no more than {count} nodes are disrupted at once");
        world.check(&what, certain <= count, certain);
        if peak.max(certain) < count {
            let waiting_for = format!("{count} nodes to be disrupted at once, and saw {peak}");
            return Err(Stop::GaveUp { waiting_for });
        }
        Ok(())
    }

    pub fn check_undisturbed(&self, why: &str) {
        self.0.iter().for_each(|node| node.check_undisturbed(why));
    }
}

impl<'w> Deref for Nodes<'w> {
    type Target = [Node<'w>];

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}
