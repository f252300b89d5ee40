//! The actions of a random plan: what users and EC2 do to a small spot fleet.

use std::fmt;

use plumbline_fixtures::{self as fixtures, secs};
use plumbline_history::Notice;
use plumbline_world::{App, Node, Pool, Result, World};
use serde::{Deserialize, Serialize};

/// A number picks a node, counting round the registered ones from the oldest.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum PlanAction {
    Scale(u8),
    Drift,
    Interrupt(u8),
    DeleteClaim(u8),
    DeleteNode(u8),
    /// In seconds.
    Wait(u8),
}

pub async fn execute(world: &World, actions: &[PlanAction]) -> Result {
    let pool = world.node_pool(fixtures::spot().budget("1")).await?;
    let app = world.deploy(fixtures::web().replicas(2).one_per_node()).await?;
    app.ready().await?;
    for next in actions {
        next.apply(world, &pool, &app).await?;
    }
    app.ready().await.map(drop)
}

impl PlanAction {
    async fn apply(self, world: &World, pool: &Pool<'_>, app: &App<'_>) -> Result {
        let node = match self {
            Self::Interrupt(n) | Self::DeleteClaim(n) | Self::DeleteNode(n) => pick(world, n),
            _ => None,
        };
        match (self, node) {
            (Self::Scale(replicas), _) => app.scale(replicas.into()).await?,
            (Self::Drift, _) => pool.drift().await?,
            (Self::Wait(seconds), _) => world.pause(secs(seconds.into()), "between actions").await,
            (_, None) => {}
            (Self::Interrupt(_), Some(node)) => {
                world.notify(Notice::SpotWarning(node.instance_id().await?)).await?
            }
            (Self::DeleteClaim(_), Some(node)) => node.delete_claim().await?,
            (Self::DeleteNode(_), Some(node)) => node.delete_node().await?,
        }
        Ok(())
    }
}

fn pick(world: &World, number: u8) -> Option<Node<'_>> {
    let name = world.look(|view| {
        let has_node =
            |name: &&str| view.cluster.claims.get(*name).is_some_and(|it| it.node.is_some());
        let names: Vec<_> = view.claims_ever().filter(has_node).collect();
        names.iter().cycle().nth(number.into()).map(ToString::to_string)
    });
    name.map(|name| world.node(&name))
}

impl fmt::Display for PlanAction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}
