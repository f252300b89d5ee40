use jiff::Timestamp;
use md5::{Digest, Md5};

use super::{check_form, unknown_action};
use crate::{
    account::{
        Account,
        identities::{Profile, Role, policy_arn},
    },
    wire::{Answer, ApiError, Call, Params, Xml},
};

type Outcome = Result<Xml, ApiError>;

pub fn answer(account: &mut Account, call: &Call) -> Answer {
    let (handler, known): (fn(&mut Account, &Params) -> Outcome, _) = match call.action.as_str() {
        "CreateInstanceProfile" => (create_profile, "InstanceProfileName Path Tags"),
        "GetInstanceProfile" => (get_profile, "InstanceProfileName"),
        "ListInstanceProfiles" => (list_profiles, "PathPrefix Marker MaxItems"),
        "ListInstanceProfilesForRole" => (list_profiles, "RoleName Marker MaxItems"),
        "TagInstanceProfile" => (tag_profile, "InstanceProfileName Tags"),
        "AddRoleToInstanceProfile" => (add_role, "InstanceProfileName RoleName"),
        "RemoveRoleFromInstanceProfile" => (remove_role, "InstanceProfileName RoleName"),
        "DeleteInstanceProfile" => (delete_profile, "InstanceProfileName"),
        "GetRole" => (get_role, "RoleName"),
        "ListAttachedRolePolicies" => (list_attached_policies, "RoleName"),
        "ListRolePolicies" => (list_inline_policies, "RoleName"),
        _ => return Err(unknown_action(call)),
    };
    check_form(call, known)?;
    Ok(handler(account, &call.params)?.into())
}

fn create_profile(account: &mut Account, params: &Params) -> Outcome {
    let name = params.required("InstanceProfileName")?;
    if account.identities.profiles.contains_key(name) {
        let message = format!("Instance Profile {name} already exists.");
        return Err(ApiError::new("EntityAlreadyExists", message).with_status(409));
    }
    let profile = Profile {
        name: name.into(),
        path: params.text("Path").unwrap_or("/").into(),
        role: None,
        created: account.now(),
        tags: params.tags("Tags"),
        built_in: false,
    };
    account.identities.profiles.insert(name.into(), profile);
    get_profile(account, params)
}

fn get_profile(account: &mut Account, params: &Params) -> Outcome {
    let name = params.required("InstanceProfileName")?;
    let profile = account.identities.profiles.get(name).ok_or_else(|| no_profile(name))?;
    let tag = |(key, value)| Xml::new().text("Key", key).text("Value", value);
    let xml = profile_xml(account, profile).members("Tags", profile.tags.iter().map(tag));
    Ok(Xml::new().child("InstanceProfile", xml))
}

/// As in IAM, a list leaves out the tags.
fn list_profiles(account: &mut Account, params: &Params) -> Outcome {
    let role = params.has("RoleName").then(|| named_role(account, params)).transpose()?;
    let prefix = params.text("PathPrefix").unwrap_or("/");
    let marker = params.text("Marker").unwrap_or_default().to_owned();
    let mut found = (account.identities.profiles.range(marker..).map(|(_, profile)| profile))
        .filter(|profile| profile.path.starts_with(prefix))
        .filter(|profile| role.is_none_or(|role| profile.role.as_ref() == Some(&role.name)));
    let page = found.by_ref().take(params.number("MaxItems")?.unwrap_or(100).max(1));
    let xml = Xml::new().members("InstanceProfiles", page.map(|it| profile_xml(account, it)));
    let marker = found.next().map(|profile| &profile.name);
    Ok(xml.text("IsTruncated", marker.is_some()).optional("Marker", marker))
}

fn tag_profile(account: &mut Account, params: &Params) -> Outcome {
    named_profile(account, params)?.tags.extend(params.tags("Tags"));
    Ok(Xml::new())
}

fn add_role(account: &mut Account, params: &Params) -> Outcome {
    let role = named_role(account, params)?.name.clone();
    let profile = named_profile(account, params)?;
    if profile.role.is_some() {
        let message = "Cannot exceed quota for InstanceSessionsPerInstanceProfile: 1";
        return Err(ApiError::new("LimitExceeded", message).with_status(409));
    }
    profile.role = Some(role);
    Ok(Xml::new())
}

fn remove_role(account: &mut Account, params: &Params) -> Outcome {
    let role = params.required("RoleName")?;
    let removed = named_profile(account, params)?.role.take_if(|held| held == role);
    removed.map(|_| Xml::new()).ok_or_else(|| no_role(role))
}

fn delete_profile(account: &mut Account, params: &Params) -> Outcome {
    if named_profile(account, params)?.role.is_some() {
        let message = "Cannot delete entity, must remove roles from instance profile first.";
        return Err(ApiError::new("DeleteConflict", message).with_status(409));
    }
    account.identities.profiles.remove(params.required("InstanceProfileName")?);
    Ok(Xml::new())
}

fn get_role(account: &mut Account, params: &Params) -> Outcome {
    Ok(Xml::new().child("Role", role_xml(named_role(account, params)?)))
}

fn list_attached_policies(account: &mut Account, params: &Params) -> Outcome {
    let policies = named_role(account, params)?.policies.iter();
    let policies =
        policies.map(|it| Xml::new().text("PolicyName", it).text("PolicyArn", policy_arn(it)));
    Ok(Xml::new().members("AttachedPolicies", policies).text("IsTruncated", false))
}

/// No role has any.
fn list_inline_policies(account: &mut Account, params: &Params) -> Outcome {
    named_role(account, params)?;
    Ok(Xml::new().members("PolicyNames", []).text("IsTruncated", false))
}

fn named_role<'a>(account: &'a Account, params: &Params) -> Result<&'a Role, ApiError> {
    let name = params.required("RoleName")?;
    account.identities.role(name).ok_or_else(|| no_role(name))
}

fn named_profile<'a>(
    account: &'a mut Account,
    params: &Params,
) -> Result<&'a mut Profile, ApiError> {
    let name = params.required("InstanceProfileName")?;
    account.identities.profiles.get_mut(name).ok_or_else(|| no_profile(name))
}

/// Karpenter tells this from a missing profile by the word `role`.
pub fn no_role(name: &str) -> ApiError {
    let message = format!("The role with name {name} cannot be found.");
    ApiError::new("NoSuchEntity", message).with_status(404)
}

pub fn no_profile(name: &str) -> ApiError {
    let message = format!("Instance Profile {name} cannot be found.");
    ApiError::new("NoSuchEntity", message).with_status(404)
}

fn profile_xml(account: &Account, profile: &Profile) -> Xml {
    let role = profile.role.as_ref().and_then(|name| account.identities.role(name));
    Xml::new()
        .text("InstanceProfileName", &profile.name)
        .text("InstanceProfileId", unique_id("AIPA", &profile.name))
        .text("Path", &profile.path)
        .text("Arn", profile.arn())
        .time("CreateDate", profile.created)
        .members("Roles", role.map(role_xml))
}

fn role_xml(role: &Role) -> Xml {
    Xml::new()
        .text("RoleName", &role.name)
        .text("RoleId", unique_id("AROA", &role.name))
        .text("Path", role.path)
        .text("Arn", role.arn())
        .time("CreateDate", Timestamp::UNIX_EPOCH)
}

fn unique_id(kind: &str, name: &str) -> String {
    format!("{kind}{:.17}", hex::encode_upper(Md5::digest(name)))
}
