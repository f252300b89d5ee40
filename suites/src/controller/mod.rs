//! The controller dies in the middle of its work.

mod failover;
mod killed_during_drain;
mod killed_during_launch;
mod killed_during_replacement;
