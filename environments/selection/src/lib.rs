//! Turns flags, variables and environment files into a Plumbline environment.

mod build;
mod flags;
mod open;
mod variable;

pub use flags::Selection;
