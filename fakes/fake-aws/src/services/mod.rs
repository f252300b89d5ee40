//! AWS's APIs, as functions from a call to its answer.

pub mod ec2;
pub mod eks;
pub mod iam;
pub mod kms;
mod pricing;
pub mod sqs;
mod ssm;
mod zonal_shift;

use serde::de::DeserializeOwned;

use crate::{
    account::Account,
    wire::{Answer, ApiError, Call},
};

pub fn answer(account: &mut Account, call: &Call) -> Answer {
    match call.service.as_str() {
        "arc-zonal-shift" => zonal_shift::answer(account, call),
        "ec2" => ec2::answer(account, call),
        "eks" => eks::answer(account, call),
        "iam" => iam::answer(account, call),
        "kms" => kms::answer(call),
        "pricing" => pricing::answer(account, call),
        "sqs" => sqs::answer(account, call),
        "ssm" => ssm::answer(account, call),
        "" => {
            let message = "The request is not signed, so it names no service";
            Err(ApiError::new("MissingAuthenticationToken", message).with_status(403))
        }
        service => Err(ApiError::unimplemented(format_args!("the service {service}"))),
    }
}

fn unknown_action(call: &Call) -> ApiError {
    ApiError::unimplemented(format_args!("the action {}", call.action))
}

/// The input of a JSON call that may hold only the members named.
fn json_input<T: DeserializeOwned>(call: &Call, known: &[&str]) -> Result<T, ApiError> {
    let mut names = call.json.as_object().into_iter().flat_map(|members| members.keys());
    match names.find(|name| !known.contains(&name.as_str())) {
        Some(name) => Err(ApiError::unimplemented(format_args!("the parameter {name}"))),
        None => call.input(),
    }
}

/// Refuses a form that holds any parameter but those named and those that every form has.
fn check_form(call: &Call, known: &str) -> Result<(), ApiError> {
    let known = known.split_whitespace().chain(["Action", "Version", "DryRun"]);
    call.params.allow_only(&known.collect::<Vec<_>>())
}
