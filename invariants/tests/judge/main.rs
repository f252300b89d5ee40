//! One test binary, since linking is slow.

mod examples;
mod story;
mod verdicts;
