//! Tables of pods and the nodes that they must get. Each case has a pool to itself, and all the
//! cases of a table run side by side.

use std::{collections::BTreeSet, ops::Range};

use crate::prelude::*;

pub struct Case {
    pool: PoolSpec,
    app: WorkloadSpec,
    running: Option<WorkloadSpec>,
    beside: Vec<WorkloadSpec>,
    first_replicas: Option<u32>,
    claims: usize,
    becomes: Becomes,
    labels: Vec<(&'static str, String)>,
    spread_over: Option<&'static str>,
    millicores: Option<Range<u64>>,
    since_minor: u16,
}

#[derive(Clone, Copy, PartialEq)]
enum Becomes {
    Scheduled,
    Pending,
    /// It gets its node, and lacks something else that it needs to start.
    Provisioned,
}

/// One small pod and an on-demand pool, both of this name, which must come to one node.
pub fn case(name: &'static str) -> Case {
    Case {
        pool: fixtures::on_demand().named(name),
        app: fixtures::workload(name),
        running: None,
        beside: Vec::new(),
        first_replicas: None,
        claims: 1,
        becomes: Becomes::Scheduled,
        labels: Vec::new(),
        spread_over: None,
        millicores: None,
        since_minor: 0,
    }
}

impl Case {
    pub fn pool(self, change: impl FnOnce(PoolSpec) -> PoolSpec) -> Self {
        Self { pool: change(self.pool), ..self }
    }

    pub fn pods(self, change: impl FnOnce(WorkloadSpec) -> WorkloadSpec) -> Self {
        Self { app: change(self.app), ..self }
    }

    /// This workload has a node of the pool first. That node is not counted or checked.
    pub fn after(self, running: WorkloadSpec) -> Self {
        Self { running: Some(running), ..self }
    }

    /// This workload is deployed together with the pods.
    pub fn beside(mut self, other: WorkloadSpec) -> Self {
        self.beside.push(other);
        self
    }

    /// This many replicas run before the others are added.
    pub fn grown_from(self, replicas: u32) -> Self {
        Self { first_replicas: Some(replicas), ..self }
    }

    pub fn nodes(self, claims: usize) -> Self {
        Self { claims, ..self }
    }

    pub fn no_node(self) -> Self {
        Self { claims: 0, becomes: Becomes::Pending, ..self }
    }

    /// The pod is not expected to start on its node.
    pub fn never_starts(self) -> Self {
        Self { becomes: Becomes::Provisioned, ..self }
    }

    pub fn gets(mut self, label: &'static str, value: &str) -> Self {
        self.labels.push((label, value.to_owned()));
        self
    }

    /// No two of its nodes have the same value of this label.
    pub fn differing_in(self, label: &'static str) -> Self {
        Self { spread_over: Some(label), ..self }
    }

    pub fn asks_for(self, millicores: Range<u64>) -> Self {
        Self { millicores: Some(millicores), ..self }
    }

    /// Releases before v1.`minor` leave this case out.
    pub fn since(self, minor: u16) -> Self {
        Self { since_minor: minor, ..self }
    }

    /// Gives its pool, its workload, and the number of claims that the pool must end with.
    async fn place<'w>(&self, world: &'w World) -> Result<(Pool<'w>, App<'w>, usize)> {
        let pool = world.node_pool(self.pool.clone()).await?;
        let name = pool.name().to_owned();
        let deploy = |app: WorkloadSpec| world.deploy(app.select(keys::NODE_POOL, &name));
        if let Some(running) = self.running.clone() {
            deploy(running).await?.ready().await?;
        }
        let earlier = pool.claims_made().len();
        try_join_all(self.beside.iter().cloned().map(deploy)).await?;
        let first_replicas = self.first_replicas.unwrap_or(self.app.replicas);
        let app = deploy(self.app.clone().replicas(first_replicas)).await?;
        if first_replicas < self.app.replicas {
            app.ready().await?;
            app.scale(self.app.replicas).await?;
        }
        if self.becomes == Becomes::Pending {
            app.unschedulable().await?;
        } else {
            let nodes = pool.must_make_claims(earlier + self.claims).await?;
            self.check_nodes(world, &nodes[earlier..]).await?;
        }
        if self.becomes == Becomes::Scheduled {
            app.must_be_scheduled().await?;
        }
        Ok((pool, app, earlier + self.claims))
    }

    async fn check_nodes(&self, world: &World, nodes: &[Node<'_>]) -> Result {
        for node in nodes {
            if let Some(millicores) = self.millicores.clone() {
                node.check_requests_cpu(millicores).await?;
            }
            for (label, value) in &self.labels {
                node.check_label(label, value).await?;
            }
            node.reaches(Milestone::Initialized).await?;
        }
        if let Some(label) = self.spread_over {
            let values = try_join_all(nodes.iter().map(|node| node.label(label))).await?;
            let differ = BTreeSet::from_iter(&values).len() == nodes.len();
            world.check(
                &format!("the nodes of {} differ in {label}", self.app.name),
                differ,
                values,
            );
        }
        Ok(())
    }
}

pub async fn check(world: &World, cases: impl IntoIterator<Item = Case>) -> Result {
    let mut cases = Vec::from_iter(cases);
    cases.retain(|case| world.runs_at_least(1, case.since_minor));
    let placed = try_join_all(cases.iter().map(|case| case.place(world))).await?;
    world.pause(secs(3), "for claims that should not come").await;
    for (case, (pool, app, claims)) in cases.iter().zip(placed) {
        pool.check_claims_made(claims, "for its pods");
        for node in pool.claims_made().iter() {
            node.check_not_yet(Milestone::Drifted, "with nothing changed");
        }
        if case.becomes != Becomes::Scheduled {
            app.delete().await?;
        }
    }
    Ok(())
}
