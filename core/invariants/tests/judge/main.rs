//! One test binary, since linking is slow.

mod builder;
mod examples;
mod recorded;
mod verdicts;
mod watches;
mod workloads;
