//! Whether the cluster takes the node role for a node's. An access entry overrules `aws-auth`.

use super::Notes;
use crate::{
    Confidence::Likely,
    Fact, Facts,
    cloud::{Authentication, Cluster, Role},
    fact::if_present,
    facts::Identity,
    kubernetes::{AwsAuth, RoleMapping},
};

const NODE_ENTRIES: [&str; 2] = ["EC2_LINUX", "EC2_WINDOWS"];
const USERNAMES: [&str; 2] = ["system:node:{{EC2PrivateDNSName}}", "system:node:{{SessionName}}"];
const NODE_GROUP: &str = "system:nodes";

pub fn check(facts: &Facts, notes: &mut Notes) -> Fact<()> {
    let Some(identity) = facts.identity.as_ref()? else { return notes.skip() };
    let (cluster, role) = (facts.cluster.as_ref()?, &identity.role);
    match if_present(&identity.access_entry_type)? {
        Some(kind) if NODE_ENTRIES.contains(&kind.as_str()) => {}
        Some(kind) => notes.found(
            Likely,
            format!("the access entry of {} has the type {kind}, not EC2_LINUX", role.arn),
            format!(
                "A type cannot be changed, so delete the entry, then: {}",
                create_entry(cluster, role)
            ),
        ),
        None => without_entry(cluster, identity, notes)?,
    }
    if notes.confidence.is_some() {
        for other in &identity.known_to {
            notes.support(
                Likely,
                format!("the role does have an access entry in the cluster {other}"),
            );
        }
    }
    Ok(())
}

fn without_entry(cluster: &Cluster, identity: &Identity, notes: &mut Notes) -> Fact<()> {
    let role = &identity.role;
    let no_entry = format!("{} has no access entry in {}", role.arn, cluster.name);
    if cluster.authentication == Authentication::Api {
        let evidence = format!("{no_entry}, whose authentication mode API ignores aws-auth");
        notes.found(Likely, evidence, create_entry(cluster, role));
        return Ok(());
    }
    let mappings = match if_present(&identity.aws_auth)? {
        Some(AwsAuth::Roles(mappings)) => mappings.as_slice(),
        Some(AwsAuth::Malformed) => {
            let evidence = "mapRoles in kube-system/aws-auth is not a valid YAML list of roles";
            notes.found(
                Likely,
                evidence,
                "Repair it: kubectl -n kube-system edit configmap aws-auth",
            );
            return Ok(());
        }
        None => &[],
    };
    let wanted = without_path(role);
    // The authenticator keeps mappings by their ARN in lower case, so the last one counts.
    let problem = match mappings.iter().rfind(|it| it.rolearn.eq_ignore_ascii_case(&wanted)) {
        Some(mapping) => problem_in(mapping),
        None => Some(near_miss(mappings, role).unwrap_or_else(|| format!("does not map {wanted}"))),
    };
    if let Some(problem) = problem {
        if cluster.authentication == Authentication::ApiAndConfigMap {
            notes.found(Likely, no_entry, create_entry(cluster, role));
        }
        let lead = if notes.fixes.is_empty() { "In" } else { "Or, in" };
        let fix = format!(
            "{lead} aws-auth, map {wanted} to the username {} and the groups system:bootstrappers \
             and {NODE_GROUP}.",
            USERNAMES[0]
        );
        notes.found(Likely, format!("kube-system/aws-auth {problem}"), fix);
    }
    Ok(())
}

fn problem_in(mapping: &RoleMapping) -> Option<String> {
    if !USERNAMES.contains(&mapping.username.as_str()) {
        return Some(format!("gives the role the username `{}`", mapping.username));
    }
    let is_node = mapping.groups.iter().any(|group| group == NODE_GROUP);
    (!is_node).then(|| format!("does not put the role in the group {NODE_GROUP}"))
}

fn near_miss(mappings: &[RoleMapping], role: &Role) -> Option<String> {
    let suffix = format!("/{}", role.name);
    let arn = &mappings.iter().find(|it| it.rolearn.ends_with(&suffix))?.rolearn;
    let mistake = if arn.contains(":instance-profile/") {
        "an instance profile and not a role"
    } else if *arn == role.arn {
        "written with its path, which never matches"
    } else {
        "another role of the same name"
    };
    Some(format!("maps {arn}, which is {mistake}"))
}

fn without_path(role: &Role) -> String {
    let account = role.arn.split_once(":role/").map_or(&*role.arn, |(account, _)| account);
    format!("{account}:role/{}", role.name)
}

fn create_entry(cluster: &Cluster, role: &Role) -> String {
    // A role's path may hold any printable character.
    let arn = role.arn.replace('\'', r"'\''");
    format!(
        "aws eks create-access-entry --cluster-name {} --principal-arn '{arn}' --type EC2_LINUX",
        cluster.name
    )
}
