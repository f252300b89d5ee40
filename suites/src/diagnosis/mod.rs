//! A flawed node class keeps its instance out, and the diagnosis says why.

mod flawed_classes;
mod no_way_out;
mod role_not_accepted;

mod stale_user_data;
mod unsuitable_boot;
mod unusable_key;
