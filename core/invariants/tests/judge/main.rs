//! One test binary, since linking is slow.

mod examples;
mod recorded;
mod story;
mod verdicts;
