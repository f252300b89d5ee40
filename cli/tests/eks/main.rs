//! The whole `eks` path, from the command line over the real SDK and real Helm to a loopback AWS.

mod account;
mod interruptions;
mod policy;
mod preflight;
mod releases;
mod runs;
mod sweeps;
mod teardowns;

use std::process::ExitCode;

use libtest_mimic::{Arguments, Trial};

use crate::account::{AS_REFERENCE, TestAccount};

macro_rules! trials {
    ($($module:ident :: $test:ident),* $(,)?) => {
        vec![$(Trial::test(concat!(stringify!($module), "::", stringify!($test)), || {
            tokio::runtime::Runtime::new()?.block_on(async { $module::$test(TestAccount::start().await).await });
            Ok(())
        })),*]
    };
}

fn main() -> ExitCode {
    plumbline_selection::run_if_helper();
    if std::env::args().nth(1).is_some_and(|first| first == AS_REFERENCE) {
        if let Ok(version) = std::env::var(releases::LOGGED_VERSION) {
            println!(r#"{{"message": "discovered karpenter version", "version": "{version}"}}"#);
        }
        return plumbline_reference::main();
    }
    let trials = trials![
        runs::a_throttled_run_holds_and_leaves_nothing,
        preflight::a_dry_run_shows_the_account_and_the_cost_and_creates_nothing,
        preflight::the_preflight_refuses_what_would_fail_later,
        preflight::a_quota_without_room_is_named_with_the_value_to_ask_for,
        policy::no_arn_has_a_wildcard_for_its_type,
        releases::the_version_is_one_that_eks_and_the_release_support,
        releases::another_image_or_version_than_was_asked_for_stops_the_run,
        releases::the_controller_is_upgraded_killed_and_left_as_it_was_installed,
        runs::a_rollback_names_the_first_failed_resource,
        runs::a_kept_cluster_serves_a_later_run,
        teardowns::a_dead_cluster_and_all_that_it_left_are_removed,
        teardowns::a_strangers_resource_blocks_the_deletion_and_is_spared,
        teardowns::without_the_right_credentials_the_state_is_kept,
        teardowns::a_cluster_that_the_release_kept_is_removed,
        interruptions::ctrl_c_tears_down,
        interruptions::killed_before_it_hears_of_its_stack,
        interruptions::killed_while_the_stack_is_built,
        interruptions::killed_while_helm_installs,
        interruptions::killed_during_a_scenario,
        interruptions::killed_during_the_teardown,
        interruptions::the_next_run_removes_what_a_killed_one_left,
        sweeps::only_expired_runs_go_and_only_when_asked,
        sweeps::a_lost_cluster_is_removed_by_its_id,
    ];
    let mut arguments = Arguments::from_args();
    // Each mostly waits.
    arguments.test_threads.get_or_insert(3);
    libtest_mimic::run(&arguments, trials).exit_code()
}
