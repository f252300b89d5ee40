//! Instances without a claim, and claims without an instance.

mod instance_vanishes;
mod registered_without_node;
mod stray_instance;
