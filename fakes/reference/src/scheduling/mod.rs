//! Decides which machines pods need. Nothing here does I/O.

pub mod budget;
mod offers;
pub mod pods;
mod simulation;
#[cfg(test)]
mod tests;

pub use offers::offers;
pub use simulation::{NewClaim, Simulation};
