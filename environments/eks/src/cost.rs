//! What an idle cluster costs. The prices are list prices in us-east-1, in US dollars an hour.

use plumbline_eks_settings::SystemNodes;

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

pub(crate) fn hourly(nodes: &SystemNodes, extended_support: bool) -> String {
    let SystemNodes { instance_type, count } = nodes;
    let control_plane =
        if extended_support { CONTROL_PLANE_IN_EXTENDED_SUPPORT } else { CONTROL_PLANE };
    match INSTANCES.iter().find(|(name, _)| name == instance_type) {
        Some((_, price)) => {
            let total = control_plane + f64::from(count.get()) * (price + NODE_EXTRAS);
            format!("about ${total:.2} an hour for the control plane and {count} x {instance_type}")
        }
        None => format!(
            "${control_plane:.2} an hour for the control plane, plus {count} x {instance_type}"
        ),
    }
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
    fn a_type_without_a_price_is_named_and_not_counted_as_free() {
        let nodes = SystemNodes { instance_type: "r7i.metal-48xl".into(), ..Default::default() };
        assert!(hourly(&nodes, false).ends_with("plus 2 x r7i.metal-48xl"));
    }
}
