//! Flawed node classes side by side with a sound one, and a claim of each.

use futures::try_join;
use serde_json::Value;

use crate::prelude::*;

/// Of a generation that the fake's outdated image does not know.
const INSTANCE_TYPE: &str = "c6a.large";

pub struct Flaw {
    pub name: &'static str,
    /// What it changes in the node class.
    pub changes: Value,
    pub cause: Cause,
    /// Words that the evidence must hold, which tell it from other flaws of the same cause.
    pub shown_by: &'static str,
}

pub async fn diagnose_each(
    world: &World,
    sound: Value,
    flaws: impl IntoIterator<Item = Flaw>,
) -> Result {
    let flaws: Vec<_> = flaws.into_iter().collect();
    let launches = try_join_all(flaws.iter().map(|flaw| launch_flawed(world, flaw)));
    let (lost, ()) = try_join!(launches, join_with_valid_class(world, sound))?;
    try_join_all(flaws.iter().zip(&lost).map(|(flaw, node)| fail_to_join(world, flaw, node)))
        .await?;
    world.expect_exercised(INSTANCE_JOINS)
}

async fn join_with_valid_class(world: &World, changes: Value) -> Result {
    let class = world.node_class("sound", changes).await?;
    class.ready().await?;
    let diagnosis = class.diagnosis().await?;
    world.check("the sound class passes every check", diagnosis.is_clean(), diagnosis);

    let node = claim(world, "sound").await?;
    node.reaches(Milestone::Registered).await?;
    let diagnosis = node.diagnosis().await?;
    node.check("passes every check", diagnosis.is_clean(), diagnosis);
    Ok(())
}

async fn launch_flawed<'w>(world: &'w World, flaw: &Flaw) -> Result<Node<'w>> {
    let class = world.node_class(flaw.name, flaw.changes.clone()).await?;
    class.ready().await?;
    let diagnosis = class.diagnosis().await?;
    let what = format!("before any launch, class {} is diagnosed as {:?}", flaw.name, flaw.cause);
    world.check(&what, flaw.comes_first_in(&diagnosis), diagnosis);

    let node = claim(world, flaw.name).await?;
    world.expect_failure(INSTANCE_JOINS, &node);
    let dies = flaw.cause == Cause::UnusableKey;
    node.reaches(Milestone::Launched).await?;
    node.reaches(if dies { Milestone::InstanceTerminated } else { Milestone::InstanceRunning })
        .await?;
    Ok(node)
}

async fn fail_to_join(world: &World, flaw: &Flaw, node: &Node<'_>) -> Result {
    let diagnosis = node.diagnosis().await?;
    let what = format!("is diagnosed as {:?}", flaw.cause);
    node.check(&what, flaw.comes_first_in(&diagnosis), diagnosis);

    // The notice of an instance's death removes its claim, unless it beats the provider id there.
    if flaw.cause == Cause::UnusableKey {
        world.queue_drained().await?;
        world.pause(secs(2), "for the notices to be acted on").await;
    }
    if node.reached(Milestone::Deleting).is_none() {
        node.run_out_registration().await?;
    }
    node.gone().await?;
    node.check_not_yet(Milestone::NodeAppeared, "at all");
    Ok(())
}

/// With no pool behind it, a lost claim is not replaced by another that fails in the same way.
async fn claim<'w>(world: &'w World, class: &'static str) -> Result<Node<'w>> {
    let like = fixtures::on_demand().named(class).class(class);
    world.claim(like.require(keys::INSTANCE_TYPE, &[INSTANCE_TYPE]), json!({"cpu": "1"})).await
}

impl Flaw {
    fn comes_first_in(&self, diagnosis: &Diagnosis) -> bool {
        diagnosis.findings.first().is_some_and(|first| {
            first.cause == self.cause && first.evidence.iter().any(|it| it.contains(self.shown_by))
        })
    }
}
