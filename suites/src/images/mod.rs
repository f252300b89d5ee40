//! The choice of a machine image.

mod families_join;
mod selection;
