use crate::prelude::*;

/// Gives each edit a node class, a pool and a node, and demands that the edit has the node replaced.
pub(super) async fn each_replaces_its_node<'w, const N: usize>(
    world: &'w World,
    edits: [(&'static str, serde_json::Value, &str); N],
) -> Result<Vec<Node<'w>>> {
    let replacements = try_join_all(edits.map(|(name, changes, reason)| async move {
        let class = world.node_class(name, json!({})).await?;
        class.ready().await?;
        let pool = fixtures::on_demand().class(name);
        let (_, app, old) = world.occupied_pool(pool, fixtures::workload(name)).await?;

        class.change(changes).await?;

        old.check_drifts_as(reason).await?;
        old.gone().await?;
        app.ready().await?.only_node()
    }))
    .await?;
    world.expect_exercised(REPLACEMENT_BEFORE_DRAIN)?;
    Ok(replacements)
}
