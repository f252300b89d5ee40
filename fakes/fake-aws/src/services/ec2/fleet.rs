//! Fills an instant fleet from its best pool that has capacity.

use plumbline_history::{Fault, InstanceId, Offering};
use uuid::Uuid;

use super::{
    Outcome,
    fleet_request::{self, Choice, FleetRequest},
};
use crate::{
    account::{Account, Blueprint, FleetResult, Launch},
    wire::{ApiError, Params, Xml},
};

/// What came of one pool. It may have given some instances and then failed.
struct Attempt<'a> {
    choice: &'a Choice,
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
            .child("launchTemplateAndOverrides", attempt.choice.echo.clone())
            .text("lifecycle", request.capacity_type.name())
    };
    let instances = attempts.iter().filter(|it| !it.launched.is_empty()).map(|it| {
        let instance_type = it.choice.launch.as_ref().ok().map(|it| &it.instance_type.name);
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
    let dry_pools = dry_pools(account, request, fleet_id);
    let partial = account.faults.strike(fleet_id, |fault| match fault {
        Fault::PartialFleet { launched } if *launched < request.count => Some(*launched),
        _ => None,
    });
    let mut wanted = partial.as_ref().map_or(request.count, |strike| strike.effect);
    let mut attempts = Vec::new();
    for choice in &request.choices {
        let mut launched = Vec::new();
        let drawn = choice.launch.clone().and_then(|mut launch| {
            if dry_pools.contains(&launch.offering()) {
                return Err(no_capacity(&launch));
            }
            launch.tags.insert("aws:ec2:fleet-id".into(), fleet_id.into());
            while wanted > 0 {
                launched.push(account.launch(launch.clone())?);
                wanted -= 1;
            }
            Ok(launch)
        });
        match drawn {
            Ok(launch) => {
                // A short count always comes with an error, here that the pool ran dry.
                let error = partial.map(|_| no_capacity(&launch));
                attempts.push(Attempt { choice, launched, error });
                break;
            }
            Err(error) => attempts.push(Attempt { choice, launched, error: Some(error) }),
        }
    }
    attempts
}

/// The offerings of this fleet that faults leave without capacity.
fn dry_pools(account: &Account, request: &FleetRequest, fleet_id: &str) -> Vec<Offering> {
    let strikes = account.faults.strike_all(fleet_id, |fault| {
        let Fault::NoCapacity { instance_type, zone, capacity_type } = fault else { return None };
        let launches = request.choices.iter().filter_map(|choice| choice.launch.as_ref().ok());
        let struck = launches.map(Launch::offering).filter(|offering| {
            instance_type.as_ref().is_none_or(|it| *it == offering.instance_type)
                && zone.as_ref().is_none_or(|it| *it == offering.zone)
                && capacity_type.is_none_or(|it| it == offering.capacity_type)
        });
        Some(struck.collect::<Vec<_>>()).filter(|struck| !struck.is_empty())
    });
    strikes.into_iter().flat_map(|strike| strike.effect).collect()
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
        let blueprint = Blueprint { profile, ..Default::default() };
        return fleet_request::check_references(account, &blueprint);
    }
    let template = fleet_request::template(account, params.at("LaunchTemplate"))?;
    fleet_request::check_references(account, &template.blueprint)
}
