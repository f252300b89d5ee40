//! Answers the calls that the fake AWS does not know, and applies faults to the harness's.

mod authorization;
mod cloudformation;
mod ec2;
mod eks;
mod fis;
mod identity;
mod quotas;
mod sqs;

use std::sync::Arc;

use plumbline_fake_aws::{
    Extension, FakeAws,
    wire::{Answer, ApiError, Call, Protocol},
};

pub use self::authorization::Authorization;
pub(crate) use self::{fis::Experiments, sqs::MirrorQueue};
use crate::{ACCESS_KEY, account::Account};

/// Pages are this short, whatever the caller asks for, so that one who does not turn them fails.
const PAGE: usize = 3;

pub(crate) struct Services(pub Arc<Account>);

impl Extension for Services {
    fn answer(&self, call: &Call, aws: &FakeAws) -> Option<Answer> {
        let account = &self.0;
        let action = action(call);
        if is_from_the_harness(call) {
            let asked = authorization::of(call, action, account, aws);
            account.lock().authorizations.extend(asked);
            if let Err(refusal) = admit(account, call, action) {
                return Some(Err(refusal));
            }
        }
        match call.service.as_str() {
            "cloudformation" => Some(cloudformation::answer(account, aws, call)),
            "ec2" => ec2::answer(account, aws, call),
            "eks" => eks::answer(account, call, action),
            "fis" => Some(fis::answer(account, aws, call, action)),
            "iam" | "sts" => identity::answer(account, call),
            "servicequotas" => Some(quotas::answer(account, call)),
            "sqs" => sqs::answer(account, call),
            _ => None,
        }
    }
}

/// The name of a call in an IAM policy. A REST call does not carry it.
fn action(call: &Call) -> &str {
    let parts: Vec<_> = call.path.split('/').skip(1).collect();
    match (call.method.as_str(), &parts[..]) {
        ("GET", ["cluster-versions"]) => "DescribeClusterVersions",
        ("GET", ["clusters", _, "access-entries", _]) => "DescribeAccessEntry",
        ("GET", ["experimentTemplates"]) => "ListExperimentTemplates",
        ("POST", ["experimentTemplates"]) => "CreateExperimentTemplate",
        ("DELETE", ["experimentTemplates", _]) => "DeleteExperimentTemplate",
        ("GET", ["experiments"]) => "ListExperiments",
        ("POST", ["experiments"]) => "StartExperiment",
        ("GET", ["experiments", _]) => "GetExperiment",
        ("DELETE", ["experiments", _]) => "StopExperiment",
        _ => &call.action,
    }
}

fn is_from_the_harness(call: &Call) -> bool {
    let signature = call.headers.get("authorization").and_then(|value| value.to_str().ok());
    signature.is_some_and(|signature| signature.contains(&format!("Credential={ACCESS_KEY}/")))
}

fn admit(account: &Account, call: &Call, action: &str) -> Result<(), ApiError> {
    let mut state = account.lock();
    let is_first = state.calls.insert(format!("{}:{action}", call.service));
    let [expired, throttled, denied] = match call.protocol {
        Protocol::Ec2 => ["RequestExpired", "RequestLimitExceeded", "UnauthorizedOperation"],
        Protocol::Query => ["ExpiredToken", "Throttling", "AccessDenied"],
        _ => ["ExpiredTokenException", "ThrottlingException", "AccessDeniedException"],
    };
    if state.faults.expired {
        Err(ApiError::new(expired, "The security token in the request is expired").with_status(403))
    } else if state.faults.throttled && is_first {
        Err(ApiError::new(throttled, "Rate exceeded"))
    } else if state.faults.denied == Some(&call.service) {
        Err(ApiError::new(denied, format!("Not authorized to perform {action}")).with_status(403))
    } else {
        Ok(())
    }
}

/// One page of `items`, and the token for the next if there is one.
fn page<T>(items: impl IntoIterator<Item = T>, token: Option<&str>) -> (Vec<T>, Option<String>) {
    let start = token.and_then(|token| token.parse().ok()).unwrap_or(0);
    let mut rest = items.into_iter().skip(start);
    let page = rest.by_ref().take(PAGE).collect();
    (page, rest.next().map(|_| (start + PAGE).to_string()))
}

fn last_segment(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or_default()
}

fn not_found(what: &str) -> ApiError {
    ApiError::new("ResourceNotFoundException", format!("{what} does not exist")).with_status(404)
}
