//! `kind`, `existing`, `collect` and `watch` through the command line, with a local control plane for the cluster.

mod existing;
mod kind;
mod kubelet;
mod observe;
mod stand_in;
mod user;

use std::process::ExitCode;

use libtest_mimic::{Arguments, Trial};

macro_rules! trial {
    ($test:path) => {
        Trial::test(stringify!($test), || {
            let outcome = tokio::runtime::Runtime::new()?.block_on($test());
            outcome.map_err(|error| format!("{error:#}").into())
        })
        .with_ignored_flag(!cfg!(target_os = "linux"))
    };
}

fn main() -> ExitCode {
    plumbline_selection::run_if_helper();
    if let Some(exit) = stand_in::run_if_asked() {
        return exit;
    }
    let trials = vec![
        trial!(existing::scenarios_leave_a_bystander_and_nothing_else),
        trial!(existing::a_cluster_is_not_reached_without_the_flag_or_by_a_wrong_context),
        trial!(existing::a_user_who_could_not_clean_up_is_refused),
        trial!(observe::a_blocked_drain_is_watched_and_collected_without_a_write),
        trial!(observe::a_missing_permission_narrows_the_result_and_is_named),
        trial!(kind::a_missing_program_or_engine_is_named_with_the_cure),
        trial!(kind::anothers_cluster_is_neither_used_nor_deleted),
        trial!(kind::a_cluster_that_the_release_kept_is_known_as_ours),
        trial!(kind::an_interrupted_or_killed_creation_leaves_nothing),
        trial!(kind::a_run_deletes_only_a_cluster_that_it_created),
        // It needs helm.
        trial!(kind::a_chart_is_installed_with_a_route_to_the_fake_aws).with_ignored_flag(true),
    ];
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}
