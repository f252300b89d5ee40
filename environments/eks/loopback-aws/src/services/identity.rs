//! STS, and the calls to IAM that only the harness makes.

use jiff::Timestamp;
use plumbline_fake_aws::{
    ACCOUNT_ID,
    wire::{Answer, ApiError, Call, Xml},
};

use super::page;
use crate::{
    Kind,
    account::{Account, State},
};

pub fn answer(account: &Account, call: &Call) -> Option<Answer> {
    let mut state = account.lock();
    Some(match call.action.as_str() {
        "GetCallerIdentity" => {
            let id = state.faults.other_account.unwrap_or(ACCOUNT_ID);
            let arn = format!("arn:aws:sts::{id}:assumed-role/runner/test");
            Ok(Xml::new().text("Account", id).text("Arn", arn).into())
        }
        "CreateServiceLinkedRole" if state.has_spot_role => {
            let message =
                "Service role name AWSServiceRoleForEC2Spot has been taken in this account";
            Err(ApiError::new("InvalidInput", message))
        }
        "CreateServiceLinkedRole" => {
            state.has_spot_role = true;
            Ok(Xml::new().child("Role", role("AWSServiceRoleForEC2Spot")).into())
        }
        "ListRoles" => Ok(list_roles(&state, call).into()),
        _ => return None,
    })
}

fn list_roles(state: &State, call: &Call) -> Xml {
    let roles = state.resources.iter().filter(|(_, resource)| resource.kind == Kind::Role);
    let (roles, marker) = page(roles.map(|(name, _)| role(name)), call.params.text("Marker"));
    Xml::new()
        .members("Roles", roles)
        .text("IsTruncated", marker.is_some())
        .optional("Marker", marker)
}

fn role(name: &str) -> Xml {
    Xml::new()
        .text("RoleName", name)
        .text("RoleId", name)
        .text("Path", "/")
        .text("Arn", format_args!("arn:aws:iam::{ACCOUNT_ID}:role/{name}"))
        .time("CreateDate", Timestamp::UNIX_EPOCH)
}
