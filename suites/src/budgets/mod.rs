//! How many nodes may be disrupted at once.

mod consolidation_count;
mod drift_count;
mod drift_one_at_a_time;
mod drift_percentage;
mod emptiness_percentage;
mod per_reason;
mod several;
mod unavailable_nodes;
mod window;
mod zero;
mod zero_delays_no_other;
