//! A run survives its terminal and its own bugs, keeps secrets, and says what it is doing.
#![cfg(target_os = "linux")]

mod command;
mod local_eks;
mod nightly;
mod panics;
mod secrets;
mod terminal;
