//! Decides which machines pods need. Nothing here does I/O.

pub mod budget;
mod offers;
pub mod pods;
mod requirement;
mod resources;
mod simulation;
#[cfg(test)]
mod tests;

pub use offers::{Offer, offers};
pub use requirement::{Requirement, all_met};
pub use resources::Resources;
pub use simulation::{NewClaim, Simulation};
