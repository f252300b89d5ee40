//! Whatever is deleted, and whenever, its finalizers clear and its instance ends.

mod delete_before_launch;
mod delete_class;
mod delete_during_launch;
mod delete_node;
mod delete_pool;
mod delete_running_claim;
mod respelled_quantity;
