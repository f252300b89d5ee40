//! What a scenario may do and wait for, and the traits that an environment fills in.

mod environment;

pub use environment::*;
