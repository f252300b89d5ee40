//! Nodes that no longer match their pool or class are replaced.

mod class_edits;
mod class_selection;
mod class_settings;
mod deadline_overrides;
mod empty_node;
mod hash_version;
mod held_back;
mod instance_profile;
mod nowhere_to_go;
mod pool_template;
mod replacement_stuck_starting;
mod several_pod_budgets;
mod two_pod_budgets;
mod what_drifts;
