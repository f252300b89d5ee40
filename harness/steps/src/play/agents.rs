//! Does on each new node what the user's DaemonSets would, since their pods run nothing here.

use std::{collections::BTreeSet, convert::Infallible, sync::Arc, time::Duration};

use futures::future::join_all;
use plumbline_history::{Claim, Conditions, Node};
use plumbline_world::{Resource, Result, View, World};
use serde_json::Value;

use crate::Script;

const POLL: Duration = Duration::from_millis(300);

pub async fn play(world: &World, script: &Script) -> Infallible {
    let mut served = BTreeSet::new();
    loop {
        let mut due = world.look(starting);
        due.retain(|(claim, _)| !served.contains(&claim.meta.uid));
        let visits =
            Vec::from_iter(due.iter().map(|(claim, node)| serve(world, script, claim, node)));
        for ((claim, _), outcome) in due.iter().zip(join_all(visits).await) {
            // It fails if the Node has just gone, and then the claim is not due again.
            served.extend(outcome.is_ok().then(|| claim.meta.uid.clone()));
        }
        tokio::time::sleep(POLL).await;
    }
}

/// Registration puts the startup taints on the Node once more, so it has to come first.
fn starting(view: &View) -> Vec<(Arc<Claim>, Arc<Node>)> {
    let claims = view.cluster.claims.values().filter(|it| {
        it.conditions.is_true(Conditions::REGISTERED)
            && !it.conditions.is_true(Conditions::INITIALIZED)
    });
    let with_node = |claim: &Arc<Claim>| {
        let node = view.cluster.nodes.get(claim.node.as_ref()?).filter(|it| it.is_ready())?;
        Some((claim.clone(), node.clone()))
    };
    claims.filter_map(with_node).collect()
}

async fn serve(world: &World, script: &Script, claim: &Claim, node: &Node) -> Result {
    let node = world.object(Resource::nodes(world.scope()), &node.meta.name);
    let devices = Vec::from_iter(
        claim.capacity.iter().filter(|(name, amount)| name.contains('/') && **amount > 0),
    );
    if script.mirror.is_some() && !devices.is_empty() {
        let offer = |status: &mut Value| {
            for (name, amount) in &devices {
                status["capacity"][name] = amount.to_string().into();
                status["allocatable"][name] = amount.to_string().into();
            }
        };
        node.edit_status(offer).await?;
    }
    if script.lifts_startup_taints && !claim.startup_taints.is_empty() {
        let lift = |node: &mut Value| {
            if let Some(taints) = node["spec"]["taints"].as_array_mut() {
                taints.retain(|taint| claim.startup_taints.iter().all(|it| taint["key"] != it.key));
            }
        };
        node.edit(lift).await?;
    }
    Ok(())
}
