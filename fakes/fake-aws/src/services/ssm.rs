use serde::Deserialize;
use serde_json::json;

use super::{json_input, unknown_action};
use crate::{
    account::Account,
    wire::{Answer, ApiError, Call},
};

/// The public parameters that are modelled. AWS has many more, so those cannot be called missing.
const MODELLED: [&str; 2] = ["/aws/service/eks/optimized-ami/", "/aws/service/bottlerocket/"];

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct GetParameter {
    name: String,
}

pub fn answer(account: &mut Account, call: &Call) -> Answer {
    if call.action != "GetParameter" {
        return Err(unknown_action(call));
    }
    let GetParameter { name } = json_input(call, &["Name", "WithDecryption"])?;
    let mirrored = account.mirrored_parameter(&name);
    if mirrored.is_none()
        && name.starts_with("/aws/")
        && !MODELLED.iter().any(|prefix| name.starts_with(prefix))
    {
        return Err(ApiError::unimplemented(format_args!("the public parameter {name}")));
    }
    let missing = || ApiError::new("ParameterNotFound", format_args!("{name} was not found"));
    let value = mirrored.as_deref().or(account.images.parameter(&name)).ok_or_else(missing)?;
    Ok(json!({"Parameter": {"Name": name, "Type": "String", "Value": value, "Version": 1}}).into())
}
