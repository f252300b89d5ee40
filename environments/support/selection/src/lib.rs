//! Turns flags, variables and environment files into a Plumbline environment.

mod build;
mod deadlines;
mod eks;
mod file;
mod flags;
mod local;
mod open;
mod selected;
mod variable;

pub use flags::Selection;
pub use plumbline_local::run_if_helper;
