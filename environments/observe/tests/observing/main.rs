//! What needs no cluster. The commands are tested in `cli/tests/clusters`.

mod anonymizing;
mod clock;
