//! `rehearse` and scenario files, with the built-in autoscaler.
#![cfg(target_os = "linux")]

mod changes;
mod cluster;
#[expect(dead_code, reason = "the tests of runs use the rest")]
#[path = "../runs/command.rs"]
mod command;
mod inputs;
mod scenario_files;
mod upgrades;
