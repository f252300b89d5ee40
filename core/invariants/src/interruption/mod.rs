//! Notices from EC2.

pub mod interrupted_offering_avoided;
pub mod interruption_handled;
mod messages;

const TOPIC: &str = "interruption";
