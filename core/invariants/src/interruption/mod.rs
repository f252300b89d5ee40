//! Notices from EC2.

const TOPIC: &str = "interruption";

crate::catalog::invariants! {
    interruption_handled::INTERRUPTION_HANDLED,
    interrupted_offering_avoided::INTERRUPTED_OFFERING_AVOIDED,
    notices_are_acted_on::NOTICES_ARE_ACTED_ON,
}
