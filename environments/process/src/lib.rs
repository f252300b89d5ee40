//! Child processes that cannot outlive their parent or leave loopback.
