//! The test of a whole sandbox runs `reference`, or the release folder in `PLUMBLINE_KARPENTER`.

mod candidate;
mod fixture;
mod releases;
mod sandboxes;

use libtest_mimic::{Arguments, Trial};

macro_rules! trials {
    ($($test:path),* $(,)?) => {
        vec![$(Trial::test(stringify!($test), || {
            tokio::runtime::Runtime::new()?.block_on($test()).map_err(|error| format!("{error:#}").into())
        }).with_ignored_flag(!cfg!(target_os = "linux"))),*]
    };
}

fn main() -> anyhow::Result<()> {
    plumbline_local::run_if_helper();
    if std::env::args().any(|argument| argument == candidate::MARKER) {
        return tokio::runtime::Runtime::new()?.block_on(candidate::run());
    }
    let trials = trials![
        releases::the_version_comes_from_the_file_and_else_from_the_controller,
        releases::a_controller_anywhere_in_a_checkout_takes_its_crds_and_its_version,
        releases::a_faulty_folder_is_refused_with_the_cure,
        releases::options_that_cannot_work_are_refused_before_anything_starts,
        releases::only_a_release_has_every_capability,
        releases::a_controller_that_fails_to_start_shows_its_log_and_saw_only_our_variables,
        sandboxes::a_pod_gets_a_node_and_the_history_says_who_did_what,
        sandboxes::a_kill_hits_whichever_replica_leads,
        sandboxes::a_crash_is_recorded_and_an_unknown_cloud_call_breaks_the_sandbox,
        sandboxes::an_upgrade_replaces_the_controller_and_its_crds,
    ];
    libtest_mimic::run(&Arguments::from_args(), trials).exit()
}
