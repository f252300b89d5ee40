//! Whether pods get the nodes that they need, and no more.

mod can_serve;

const TOPIC: &str = "provisioning";

crate::catalog::invariants! {
    pod_gets_node::POD_GETS_NODE,
    no_surplus_node::NO_SURPLUS_NODE,
    limits_hold::LIMITS_HOLD,
}
