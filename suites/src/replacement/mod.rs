//! A node does not go before the one that replaces it is ready.

mod category_change;
mod replacement_has_no_capacity;
mod replacement_never_joins;
mod replacement_turns_unready;
mod several_replacements;
mod slow_replacement;
