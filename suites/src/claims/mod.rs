//! Claims and node classes, apart from any pool.

mod class_leaves_nothing;
mod class_made_again;
mod class_missing;
mod class_selects_nothing;
mod custom_user_data;
mod extended_resource;
mod instance_tags;
mod launch_permission_missing;
mod launch_timeout;
mod made_by_hand;
mod malformed_objects;
mod node_without_provider_id;
mod node_without_taint;
mod roomiest_subnet;
mod startup_taint;
mod too_few_types;
