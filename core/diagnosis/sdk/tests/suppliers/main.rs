//! The SDK and the fake's own supplier must give the same facts, and those the true cause.

mod account;

use std::{collections::BTreeSet, sync::Arc};

use account::{Account, CA, TestCase, healthy};
use plumbline_diagnosis::{Cause, Gap, cluster_at, rank};
use plumbline_fake_aws::{Authentication, Dns, JoinFailure, Settings};
use plumbline_history::{Fault, FaultEffect, FaultId, Injection};

const SCRIPT: &str = "/etc/eks/bootstrap.sh plumbline";

fn cause_of(join_failure: JoinFailure) -> Cause {
    match join_failure {
        JoinFailure::UnusableKey => Cause::UnusableKey,
        JoinFailure::NotAnEksImage => Cause::NotAnEksImage,
        JoinFailure::UnsuitedUserData => Cause::UnsuitedUserData,
        JoinFailure::UnknownInstanceType => Cause::OutdatedImage,
        JoinFailure::BrokenDns => Cause::BrokenDns,
        JoinFailure::NoRouteOut => Cause::NoRouteOut,
        JoinFailure::BlockedWayOut => Cause::BlockedWayOut,
        JoinFailure::MissingPolicy => Cause::MissingPolicy,
        JoinFailure::StaleCluster => Cause::StaleCluster,
        JoinFailure::ApiServerBlocked => Cause::ApiServerBlocked,
        JoinFailure::Unauthorised => Cause::Unauthorised,
    }
}

/// Checks the diagnosis of each case's claim and class, and gives the true causes.
async fn diagnose(cases: impl IntoIterator<Item = TestCase>) -> Vec<Option<JoinFailure>> {
    let mut failures = Vec::new();
    for case in cases {
        let account = Account::start(&case).await;
        let by_sdk = account.facts(account.sdk.clone()).await;
        assert_eq!(by_sdk, account.facts(Arc::new(account.fake.clone())).await, "{case:?}");
        for diagnosis in by_sdk.iter().map(rank) {
            let true_cause = account.join_failure().map(cause_of);
            assert_eq!(diagnosis.first_cause(), true_cause, "{case:?}\n{diagnosis}");
            assert_eq!(diagnosis.is_clean(), true_cause.is_none(), "{case:?}\n{diagnosis}");
            assert!(diagnosis.findings.iter().all(|it| !it.fixes.is_empty()), "{diagnosis}");
        }
        failures.push(account.join_failure());
    }
    failures
}

async fn assert_all(join_failure: Option<JoinFailure>, cases: impl IntoIterator<Item = TestCase>) {
    let met = diagnose(cases).await;
    assert_eq!(met, vec![join_failure; met.len()]);
}

fn in_account(change: impl FnOnce(&mut Settings)) -> TestCase {
    let mut case = healthy();
    change(&mut case.settings);
    case
}

fn booting(image: u32, user_data: &str) -> TestCase {
    TestCase { image, user_data: user_data.into(), ..healthy() }
}

#[tokio::test]
async fn a_healthy_account_passes_every_check() {
    let endpoints = ["ec2", "ecr.api", "ecr.dkr", "s3"].map(String::from).into();
    let cases = [
        healthy(),
        TestCase { subnet: 21, group: 2, profile: "aws-auth", key: "alias/usable", ..healthy() },
        TestCase { subnet: 31, ..booting(306, SCRIPT) },
        booting(309, "[settings.kubernetes]\ncluster-name = 'plumbline'"),
        TestCase { subnet: 51, ..in_account(|it| it.vpc_endpoints = endpoints) },
        in_account(|it| it.authentication = Authentication::ConfigMap),
        in_account(|it| it.authentication = Authentication::Api),
    ];
    assert_all(None, cases).await;
}

#[tokio::test]
async fn an_unusable_key_comes_first() {
    let keys = ["alias/disabled", "alias/pending-deletion", "alias/forbidden", "alias/missing"];
    assert_all(Some(JoinFailure::UnusableKey), keys.map(|key| TestCase { key, ..healthy() })).await;
    let by_default = in_account(|it| it.default_ebs_key = Some("alias/disabled".into()));
    assert_all(Some(JoinFailure::UnusableKey), [by_default]).await;
}

#[tokio::test]
async fn a_wrong_image_or_wrong_user_data_comes_first() {
    let right = healthy().user_data;
    assert_all(Some(JoinFailure::NotAnEksImage), [booting(21, SCRIPT), booting(21, &right)]).await;
    assert_all(Some(JoinFailure::UnknownInstanceType), [booting(22, SCRIPT)]).await;
    let unsuited =
        [booting(301, SCRIPT), booting(301, ""), booting(306, &right), booting(309, SCRIPT)];
    assert_all(Some(JoinFailure::UnsuitedUserData), unsuited).await;
    let edits = [("6443", "7443"), (CA, "b2xk"), ("plumbline", "old")];
    let stale = edits.map(|(from, to)| booting(301, &right.replace(from, to)));
    assert_all(Some(JoinFailure::StaleCluster), stale).await;
}

#[tokio::test]
async fn a_network_problem_comes_first() {
    let at = |subnet, group| TestCase { subnet, group, ..healthy() };
    assert_all(Some(JoinFailure::NoRouteOut), [41, 51, 61, 71].map(|subnet| at(subnet, 1))).await;
    assert_all(Some(JoinFailure::BlockedWayOut), [at(91, 1), at(11, 4)]).await;
    assert_all(Some(JoinFailure::ApiServerBlocked), [at(81, 1), at(11, 3)]).await;
    let problems = [Dns::NoResolver, Dns::NoHostnames, Dns::NoDomainName];
    assert_all(Some(JoinFailure::BrokenDns), problems.map(|dns| in_account(|it| it.dns = dns)))
        .await;
}

#[tokio::test]
async fn a_role_problem_comes_first() {
    let with_profile = |profile| TestCase { profile, ..healthy() };
    assert_all(Some(JoinFailure::MissingPolicy), [with_profile("no-policies")]).await;
    let unknown = ["unmapped", "other-cluster", "standard-entry"];
    let mismapped = ["aws-auth-path", "aws-auth-profile", "aws-auth-groups"];
    let ignored = [(Authentication::Api, "aws-auth"), (Authentication::ConfigMap, "spare")]
        .map(|(mode, profile)| TestCase { profile, ..in_account(|it| it.authentication = mode) });
    let cases = unknown.into_iter().chain(mismapped).map(with_profile).chain(ignored);
    assert_all(Some(JoinFailure::Unauthorised), cases).await;
}

#[tokio::test]
async fn of_several_problems_the_one_that_the_boot_meets_comes_first() {
    let case = TestCase { subnet: 41, profile: "unmapped", ..booting(301, SCRIPT) };
    assert_eq!(diagnose([case]).await, [Some(JoinFailure::UnsuitedUserData)]);
}

#[tokio::test]
async fn a_denied_call_is_named_and_gives_no_finding() {
    let account = Account::start(&TestCase { key: "alias/usable", ..healthy() }).await;
    account.facts(account.sdk.clone()).await;
    let mut actions: BTreeSet<_> = account.calls.lock().unwrap().iter().cloned().collect();
    // It is needed only for a role that lacks the usual policies.
    assert!(actions.remove("iam:ListRolePolicies") && actions.len() > 15, "{actions:?}");
    for (permission, number) in actions.into_iter().zip(1..) {
        let (service, action) = permission.split_once(':').unwrap();
        let code = if service == "ec2" { "UnauthorizedOperation" } else { "AccessDeniedException" };
        let effect = FaultEffect::Refuse { status: 403, code: code.into() };
        let fault = Fault::CloudCall { action: action.into(), dry_run: false, effect };
        account.faults.inject(FaultId(number), Injection { fault, skip: 0, times: None });

        let diagnoses = account.facts(account.sdk.clone()).await.each_ref().map(rank);
        let mut named = 0;
        for diagnosis in &diagnoses {
            assert!(diagnosis.findings.is_empty(), "{permission}: {diagnosis}");
            for unchecked in &diagnosis.unchecked {
                assert_eq!(unchecked.gap, Gap::Denied(permission.clone()));
                assert!(!diagnosis.ruled_out.contains(&unchecked.cause));
                named += 1;
            }
        }
        assert!(named > 0, "{permission} went unmentioned");
        account.faults.heal(FaultId(number));
    }
}

#[tokio::test]
async fn it_only_reads_and_the_manual_lists_every_permission() {
    let manual = std::fs::read_to_string("../../../docs/reference/diagnose.md").unwrap();
    let by_default = in_account(|it| it.default_ebs_key = Some("alias/usable".into()));
    let account = Account::start(&TestCase { profile: "unmapped", ..by_default }).await;
    account.facts(account.sdk.clone()).await;
    let calls: BTreeSet<_> = account.calls.lock().unwrap().iter().cloned().collect();
    let is_read = |call: &String| [":Describe", ":Get", ":List"].iter().any(|it| call.contains(it));
    assert!(calls.iter().all(is_read), "{calls:?}");
    let quoted = manual.split('"').filter(|it| !it.contains(' ')).map(str::to_owned);
    assert_eq!(quoted.filter(is_read).collect::<BTreeSet<_>>(), calls);
}

#[tokio::test]
async fn no_secret_of_the_user_data_or_the_console_is_repeated() {
    let user_data = "export TOKEN=hunter2\n/etc/eks/bootstrap.sh plumbline \
                     --apiserver-endpoint https://me:hunter2@old.invalid/?key=hunter2";
    let account = Account::start(&booting(306, user_data)).await;
    account.fake.append_console(&account.instance, "+ curl -u hunter2: Could not resolve host");
    for diagnosis in account.facts(account.sdk.clone()).await.iter().map(rank) {
        let output = format!("{diagnosis}{}", serde_json::json!(diagnosis));
        assert!(output.contains("old.invalid") && !output.contains("hunter2"), "{output}");
    }
}

#[tokio::test]
async fn a_cluster_is_found_by_its_endpoint() {
    let account = Account::start(&healthy()).await;
    let at = |url| cluster_at(&*account.sdk, url);
    assert_eq!(at("https://STAGING.eks.fake.invalid:443/").await.unwrap(), "plumbline-staging");
    assert!(matches!(at("https://127.0.0.1:1").await, Err(Gap::Absent(_))));
}
