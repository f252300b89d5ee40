//! Set-ups that several suites share.

use std::collections::BTreeSet;

use crate::prelude::*;

const STARTING: &str = "plumbline.test/starting";

/// Has `fault` happen while a replacement is starting, and demands that the pod moves safely all the same.
pub async fn replacement_ends_safely(world: &World, fault: impl Future<Output = Result>) -> Result {
    let (pool, app, old) = world.occupied_pool(fixtures::on_demand(), fixtures::web()).await?;
    pool.change("a startup taint", |it| it.startup_taint(STARTING)).await?;
    world.claim_besides(&[&old]).await?.reaches(Milestone::Registered).await?;

    fault.await?;
    // Whoever leads next knows of no command, and starts by taking its taint away.
    old.released().await?;
    for new in pool.claims_made().iter().skip(1) {
        new.reaches(Milestone::Registered).await?;
        new.remove_taint(STARTING).await?;
    }

    app.ready_besides(&old).await?;
    let evicted = world.until("the eviction", |view| view.first_stop_record(app.name())).await?;
    let initialized = world.look(|view| {
        let others = view.lives.iter().filter(|it| it.claim.as_deref() != Some(old.claim_name()));
        others.filter_map(|it| it.reached(Milestone::Initialized)).min()
    });
    world.check_order("a new node is initialized before the eviction", initialized, evicted)?;
    old.gone().await?;
    world.expect_exercised(DRAINED_BEFORE_TERMINATE)
}

/// One small pod on each of `count` two-CPU nodes, with nothing to keep the pods apart.
pub async fn spread_thin(world: &World, count: u32) -> Result<(App<'_>, Nodes<'_>)> {
    let fillers = world.deploy(fixtures::workload("filler").replicas(count).cpu("1400m")).await?;
    let nodes = fillers.ready().await?;
    // Beside a filler there is room for one of these pods, and without it for five.
    let app = world.deploy(fixtures::workload("small").replicas(count).cpu("300m")).await?;
    app.ready().await?;
    fillers.scale(0).await?;
    world.pause(secs(11), "until no node is nominated for a pod").await;
    Ok((app, nodes))
}

/// As [`World::occupied_pool`], on a node that was sized for `replicas` pods and keeps only one.
pub async fn oversized<'w>(
    world: &'w World,
    pool: PoolSpec,
    app: WorkloadSpec,
    replicas: u32,
) -> Result<(Pool<'w>, App<'w>, Node<'w>)> {
    let pool = pool.named(app.name);
    let app = app.replicas(replicas).cpu("1500m").select(keys::NODE_POOL, &world.scoped(pool.name));
    let app = world.deploy(app).await?;
    app.all_unschedulable().await?;
    let pool = world.node_pool(pool).await?;
    let node = app.ready().await?.only_node()?;
    app.scale(1).await?;
    app.ready().await?;
    Ok((pool, app, node))
}

/// Lifts the pools' budgets of zero, and makes `change` while consolidation holds the decision that
/// follows. The controller decides within 10 s, and acts 15 s after that.
pub async fn during_decision(
    world: &World,
    pools: &[&Pool<'_>],
    change: impl Future<Output = Result>,
) -> Result<LateChange> {
    let opened = world.now();
    try_join_all(pools.iter().map(|pool| pool.set_budget("100%"))).await?;
    world.pause(secs(11), "for the controller to decide").await;
    change.await?;
    let was_in_time = world.now() < opened + secs(14);
    world.pause(CONSOLIDATION_ROUND - secs(11), "for the decision to fall due").await;
    Ok(LateChange { was_in_time })
}

#[must_use]
pub struct LateChange {
    was_in_time: bool,
}

impl LateChange {
    /// A change that a busy machine made too late accuses nobody.
    pub fn check_spares(&self, node: &Node<'_>, why: &str) -> Result {
        if node.is_disturbed() && !self.was_in_time {
            let waiting_for = "a change to be made before the decision fell due".into();
            return Err(Stop::GaveUp { waiting_for });
        }
        node.check_undisturbed(why);
        Ok(())
    }
}

/// A volume and a claim bound to it, which share the name that this gives.
pub async fn bound_volume(world: &World, name: &str, zone: Option<&str>) -> Result<String> {
    let name = world.scoped(name);
    world.create(fixtures::volume(&name, zone)).await?;
    world.create(fixtures::bound_volume_claim(&name)).await?;
    Ok(name)
}

/// The CPU that its Node offers to pods.
pub async fn millicores(node: &Node<'_>) -> Result<Option<u64>> {
    let manifest = node.node_object().await?.get().await?;
    Ok(manifest["status"]["allocatable"]["cpu"].as_str().and_then(plumbline_quantity::thousandths))
}

/// The names of the default class's three zones, in order. See [`Scenario::uses_three_zones`].
pub async fn zones(world: &World) -> Result<[String; 3]> {
    of_each_zone(world, "zone").await
}

/// As [`zones`], by their ids.
pub async fn zone_ids(world: &World) -> Result<[String; 3]> {
    of_each_zone(world, "zoneID").await
}

async fn of_each_zone(world: &World, field: &str) -> Result<[String; 3]> {
    let class = world.default_class().await?.0.get().await?;
    let subnets = class["status"]["subnets"].as_array().into_iter().flatten();
    let values = BTreeSet::from_iter(subnets.filter_map(|it| Some(it[field].as_str()?.to_owned())));
    Vec::from_iter(values).try_into().map_err(|found| Stop::GaveUp {
        waiting_for: format!("the node class to span three zones, and got {found:?}"),
    })
}

/// Holds back the controller's watch of claims until the fault is healed.
pub async fn stale_claims(world: &World) -> Result<Injected<'_>> {
    let lag = Fault::api_request(Verb::Watch, "nodeclaims", FaultEffect::HoldRequest);
    world.faults().until_healed(lag).await
}

/// Launches a node for a workload, with [`stale_claims`] from just before the launch.
pub async fn launch_with_stale_claims(
    world: &World,
    pool: PoolSpec,
) -> Result<(App<'_>, Injected<'_>)> {
    world.node_pool(pool).await?;
    let launch =
        world.faults().once(Fault::cloud_call("CreateFleet", FaultEffect::HoldRequest)).await?;
    let app = world.deploy(fixtures::web()).await?;
    launch.struck().await?;
    let lag = stale_claims(world).await?;
    launch.heal().await?;
    Ok((app, lag))
}
