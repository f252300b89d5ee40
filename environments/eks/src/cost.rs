//! What a cluster and a run cost. The prices are list prices in us-east-1, in US dollars an hour.

use std::time::Duration;

use plumbline_eks_settings::SystemNodes;
use plumbline_world::Usage;

/// A guess at the time to create a stack and to delete it.
pub(crate) const STACK_TIME: Duration = Duration::from_mins(35);

const CONTROL_PLANE: f64 = 0.10;
const CONTROL_PLANE_IN_EXTENDED_SUPPORT: f64 = 0.60;
/// A public IPv4 address, and 20 GiB of gp3 at 0.08 a GiB-month.
const NODE_EXTRAS: f64 = 0.005 + 20.0 * 0.08 / 730.0;
const INSTANCES: &[(&str, f64)] = &[
    ("m5.large", 0.096),
    ("m5.xlarge", 0.192),
    ("m6a.large", 0.0864),
    ("m6i.large", 0.096),
    ("m7i.large", 0.1008),
    ("t3.large", 0.0832),
    ("t3.medium", 0.0416),
];

/// The control plane, and the system nodes if their price is known.
fn rates(nodes: &SystemNodes, extended_support: bool) -> (f64, Option<f64>) {
    let known = INSTANCES.iter().find(|(name, _)| *name == nodes.instance_type);
    (
        if extended_support { CONTROL_PLANE_IN_EXTENDED_SUPPORT } else { CONTROL_PLANE },
        known.map(|(_, price)| f64::from(nodes.count.get()) * (price + NODE_EXTRAS)),
    )
}

pub(crate) fn hourly(nodes: &SystemNodes, extended_support: bool) -> String {
    let SystemNodes { instance_type, count } = nodes;
    match rates(nodes, extended_support) {
        (control_plane, Some(nodes)) => {
            let total = control_plane + nodes;
            format!("about ${total:.2} an hour for the control plane and {count} x {instance_type}")
        }
        (control_plane, None) => format!(
            "${control_plane:.2} an hour for the control plane, plus {count} x {instance_type}"
        ),
    }
}

pub(crate) fn of_run(nodes: &SystemNodes, extended_support: bool, usage: Usage) -> String {
    let (control_plane, nodes) = rates(nodes, extended_support);
    let hours = (usage.time + STACK_TIME).as_secs_f64() / 3600.0;
    format!(
        "expected: {} min for the scenarios and {} min to build and remove the cluster, about ${:.2}{}",
        usage.time.as_secs().div_ceil(60),
        STACK_TIME.as_secs() / 60,
        hours * (control_plane + nodes.unwrap_or(0.0)) + usage.dollars,
        if nodes.is_some() { " in all" } else { " plus the system nodes" },
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn extended_support_adds_half_a_dollar() {
        assert!(hourly(&SystemNodes::default(), false).starts_with("about $0.31 an hour"));
        assert!(hourly(&SystemNodes::default(), true).starts_with("about $0.81 an hour"));
    }

    #[test]
    fn a_run_costs_the_cluster_for_its_whole_time_and_the_scenarios_instances() {
        let usage = Usage { time: Duration::from_mins(85), dollars: 1.0, ..Usage::default() };
        let line = of_run(&SystemNodes::default(), false, usage);
        assert!(line.contains("85 min for") && line.ends_with("about $1.61 in all"), "{line}");
    }

    #[test]
    fn a_type_without_a_price_is_named_and_not_counted_as_free() {
        let nodes = SystemNodes { instance_type: "r7i.metal-48xl".into(), ..Default::default() };
        assert!(hourly(&nodes, false).ends_with("plus 2 x r7i.metal-48xl"));
    }
}
