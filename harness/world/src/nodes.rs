use std::ops::Deref;

use plumbline_history::Milestone;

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

    pub async fn drifted(&self) -> Result {
        for node in &self.0 {
            node.reaches(Milestone::Drifted).await?;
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
        world.check(
            &format!("no more than {count} nodes are disrupted at once"),
            peak <= count,
            peak,
        );
        if peak < count {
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
