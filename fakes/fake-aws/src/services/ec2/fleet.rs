//! Fills an instant fleet from its best pool that has capacity.

use plumbline_history::{Fault, InstanceId, Offering};
use uuid::Uuid;

use super::{
    Outcome,
    fleet_request::{self, Candidate, FleetRequest},
};
use crate::{
    account::{Account, FleetResult, Launch, TemplateData},
    wire::{ApiError, Params, Xml},
};

/// What came of one pool. It may have given some instances and then failed.
struct Attempt<'a> {
    candidate: &'a Candidate,
    launched: Vec<InstanceId>,
    error: Option<ApiError>,
}

pub fn create(account: &mut Account, params: &Params) -> Outcome {
    let request = FleetRequest::read(account, params)?;
    let fleet_id = format!("fleet-{}", Uuid::new_v4());
    let attempts = fill(account, &request, &fleet_id);

    let launched: Vec<_> = attempts.iter().flat_map(|it| it.launched.clone()).collect();
    let first_error = attempts.iter().find_map(|it| Some(it.error.as_ref()?.code.clone()));
    let refusal = first_error.filter(|_| launched.is_empty());
    account.outbox.fleet = FleetResult { launched, refusal };

    let entry = |attempt: &Attempt| {
        Xml::new()
            .child("launchTemplateAndOverrides", attempt.candidate.echo.clone())
            .text("lifecycle", request.capacity_type.name())
    };
    let instances = attempts.iter().filter(|it| !it.launched.is_empty()).map(|it| {
        let instance_type = it.candidate.launch.as_ref().ok().map(|it| &it.instance_type.name);
        let ids = it.launched.iter().map(Xml::value);
        entry(it).items("instanceIds", ids).optional("instanceType", instance_type)
    });
    let errors = attempts.iter().filter_map(|it| {
        let error = it.error.as_ref()?;
        Some(entry(it).text("errorCode", &error.code).text("errorMessage", &error.message))
    });
    let reply = Xml::new().text("fleetId", &fleet_id);
    Ok(reply.items("fleetInstanceSet", instances).items("errorSet", errors))
}

fn fill<'a>(account: &mut Account, request: &'a FleetRequest, fleet_id: &str) -> Vec<Attempt<'a>> {
    let exhausted_pools = exhausted_pools(account, request, fleet_id);
    let partial = account.faults.trigger(fleet_id, |fault| match fault {
        Fault::PartialFleet { launched } if *launched < request.count => Some(*launched),
        _ => None,
    });
    let mut wanted = partial.as_ref().map_or(request.count, |fault| fault.effect);
    let mut attempts = Vec::new();
    for candidate in &request.candidates {
        let mut launched = Vec::new();
        let result = candidate.launch.clone().and_then(|mut launch| {
            if exhausted_pools.contains(&launch.offering()) {
                return Err(no_capacity(&launch));
            }
            launch.tags.insert("aws:ec2:fleet-id".into(), fleet_id.into());
            while wanted > 0 {
                launched.push(account.launch(launch.clone())?);
                wanted -= 1;
            }
            Ok(launch)
        });
        match result {
            Ok(launch) => {
                // A short count always comes with an error, here that the pool is exhausted.
                let error = partial.map(|_| no_capacity(&launch));
                attempts.push(Attempt { candidate, launched, error });
                break;
            }
            Err(error) => attempts.push(Attempt { candidate, launched, error: Some(error) }),
        }
    }
    attempts
}

/// The offerings of this fleet that faults leave without capacity.
fn exhausted_pools(account: &Account, request: &FleetRequest, fleet_id: &str) -> Vec<Offering> {
    let triggered = account.faults.trigger_all(fleet_id, |fault| {
        let Fault::NoCapacity { instance_type, zone, capacity_type } = fault else { return None };
        let launches =
            request.candidates.iter().filter_map(|candidate| candidate.launch.as_ref().ok());
        let hit = launches.map(Launch::offering).filter(|offering| {
            instance_type.as_ref().is_none_or(|it| *it == offering.instance_type)
                && zone.as_ref().is_none_or(|it| *it == offering.zone)
                && capacity_type.is_none_or(|it| it == offering.capacity_type)
        });
        Some(hit.collect::<Vec<_>>()).filter(|hit| !hit.is_empty())
    });
    triggered.into_iter().flat_map(|fault| fault.effect).collect()
}

fn no_capacity(launch: &Launch) -> ApiError {
    let Offering { instance_type, zone, .. } = launch.offering();
    let message =
        format!("We currently do not have sufficient {instance_type} capacity in {zone}.");
    ApiError::new("InsufficientInstanceCapacity", message)
}

/// The dry run of `RunInstances`.
pub fn check_run(account: &Account, params: &Params) -> Result<(), ApiError> {
    if !params.has("LaunchTemplate") {
        let profile = params.text("IamInstanceProfile.Name").map(str::to_owned);
        let template = TemplateData { profile, ..Default::default() };
        return fleet_request::check_references(account, &template);
    }
    let template = fleet_request::template(account, params.at("LaunchTemplate"))?;
    fleet_request::check_references(account, &template.data)
}
