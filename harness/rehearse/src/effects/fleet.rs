use std::collections::BTreeMap;

use plumbline_reports::rehearsal::{Fleet, NodeGroup};

use super::Phase;

impl Phase<'_> {
    pub fn fleet(&self) -> Fleet {
        let mut groups = BTreeMap::<_, (usize, f64)>::new();
        for claim in self.settled.claims.values() {
            let Some(instance) = claim.instance().and_then(|id| self.settled.instances.get(&id))
            else {
                continue;
            };
            if instance.state.is_terminating() {
                continue;
            }
            let offering = &instance.offering;
            let key = (
                claim.meta.pool().unwrap_or_default(),
                &offering.instance_type,
                offering.capacity_type,
            );
            let (nodes, cost) = groups.entry(key).or_default();
            *nodes += 1;
            *cost += self.end.prices.get(offering).unwrap_or(&0.0);
        }
        let groups =
            groups.into_iter().map(|((pool, instance_type, capacity_type), (nodes, cost))| {
                NodeGroup {
                    pool: pool.into(),
                    instance_type: instance_type.clone(),
                    capacity_type: capacity_type.name().into(),
                    nodes,
                    hourly_cost: rounded(cost),
                }
            });
        let groups = Vec::from_iter(groups);
        Fleet {
            nodes: groups.iter().map(|it| it.nodes).sum(),
            hourly_cost: rounded(groups.iter().fold(0.0, |sum, it| sum + it.hourly_cost)),
            groups,
        }
    }
}

fn rounded(dollars: f64) -> f64 {
    (dollars * 1e6).round() / 1e6
}
