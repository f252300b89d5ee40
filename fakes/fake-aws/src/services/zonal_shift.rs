use jiff::SignedDuration;
use serde_json::json;

use super::unknown_action;
use crate::{
    account::Account,
    wire::{Answer, ApiError, Call},
};

/// The longest that a shift can be started for.
const LENGTH: SignedDuration = SignedDuration::from_hours(72);

pub fn answer(account: &Account, call: &Call) -> Answer {
    if call.action != "GetManagedResource" {
        return Err(unknown_action(call));
    }
    let (name, arn) = (&account.cluster.name, account.cluster.arn());
    if call.segment(1) != arn {
        return Err(ApiError::new("ResourceNotFoundException", "No such resource").with_status(404));
    }
    let shifts = account.zonal_shift.iter().map(|(zone, started)| {
        json!({
            "zonalShiftId": format!("shift-{}", started.as_second()),
            "resourceIdentifier": arn,
            "appliedStatus": "APPLIED",
            "awayFrom": zone.id,
            "startTime": started.as_second(),
            "expiryTime": (*started + LENGTH).as_second(),
            "comment": "",
        })
    });
    let shifts: Vec<_> = shifts.collect();
    Ok(json!({"arn": arn, "name": name, "appliedWeights": {}, "zonalShifts": shifts}).into())
}
