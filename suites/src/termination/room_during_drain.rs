use crate::prelude::*;

pub const SCENARIO: Scenario = scenario!(
    Core,
    "A new node is launched while a StatefulSet's pod is still stopping on a deleted one, or while a pod there waits for its budget."
);

async fn run(world: &World) -> Result {
    let slow = fixtures::workload("stateful").kind(WorkloadKind::StatefulSet).exits_after(secs(20));
    let (stateful, budgeted) = futures::try_join!(
        world.occupied_pool(fixtures::on_demand(), slow),
        world.occupied_pool(fixtures::on_demand(), fixtures::workload("budgeted")),
    )?;
    let budget = budgeted.1.pod_budget("one-stays", json!({"minAvailable": 1}), 0).await?;

    for (pool, app, old) in [&stateful, &budgeted] {
        let pods = app.pods();
        old.delete_claim().await?;

        pool.must_make_claims(2).await?;
        let is_there =
            app.pods().iter().any(|now| pods.iter().any(|it| it.meta.uid == now.meta.uid));
        world.check(
            &format!("{} has a new claim before its pod has left", app.name()),
            is_there,
            format_args!("it after"),
        );
    }
    budget.delete().await?;
    for (_, app, old) in [&stateful, &budgeted] {
        app.ready_besides(old).await?;
    }
    Ok(())
}
