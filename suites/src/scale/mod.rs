//! Hundreds of nodes at once.

mod fleet;
mod hundred_nodes;
mod thousand_nodes;
