//! Whether an instance gets as far as a kubelet that the cluster accepts.
//!
//! It is worked out from the same facts that the API serves, in the order that a boot meets them.

mod console;
mod user_data;

pub use console::transcript;
use user_data::UserData;

use super::{
    Account, Host,
    identities::{Role, WORKER_POLICY},
    images::System,
    keys::Key,
    network::Interface,
};
use crate::Dns;

/// Why an instance does not join.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// A volume's KMS key cannot be used, so EC2 terminates the instance before it runs.
    UnusableKey,
    NotAnEksImage,
    /// The user data is not in the format that the image reads.
    UnsuitedUserData,
    /// The image is older than the instance type.
    UnknownInstanceType,
    /// The VPC resolves no names, or gives the instance none.
    BrokenDns,
    /// No route leads to EC2's API.
    NoRouteOut,
    /// A security group or a network ACL blocks the way to EC2's API.
    BlockedWayOut,
    /// The instance has no role, or one that may not describe instances.
    MissingPolicy,
    /// The user data names another endpoint, certificate authority or cluster.
    StaleCluster,
    /// A security group or a network ACL blocks the way to the API server.
    ApiServerBlocked,
    /// The cluster does not accept the role as a node.
    Unauthorised,
}

pub fn first_obstacle(account: &Account, host: &Host) -> Option<Obstacle> {
    let (launch, network) = (&host.launch, &account.network);
    let user_data = UserData::read(&launch.blueprint.user_data);
    let role = role(account, host);
    let interface = Interface {
        subnet: &launch.subnet,
        address: host.private_ip,
        has_public_ip: host.public_ip().is_some(),
        group_ids: &launch.blueprint.group_ids,
    };
    let steps = [
        (has_usable_keys(account, host), Obstacle::UnusableKey),
        (launch.image.system != System::PlainLinux, Obstacle::NotAnEksImage),
        (user_data.written_for == Some(launch.image.system), Obstacle::UnsuitedUserData),
        (launch.image.knows(launch.instance_type), Obstacle::UnknownInstanceType),
        (account.settings.dns == Dns::Working, Obstacle::BrokenDns),
        (network.has_route_to_ec2(&interface), Obstacle::NoRouteOut),
        (network.lets_through_to_ec2(&interface), Obstacle::BlockedWayOut),
        (role.is_some_and(|it| it.policies.contains(&WORKER_POLICY)), Obstacle::MissingPolicy),
        (user_data.agrees_with(&account.cluster), Obstacle::StaleCluster),
        (network.lets_through_to_api_server(&interface), Obstacle::ApiServerBlocked),
        (role.is_some_and(|it| account.cluster.accepts_as_node(it)), Obstacle::Unauthorised),
    ];
    steps.into_iter().find_map(|(passes, obstacle)| (!passes).then_some(obstacle))
}

fn role<'a>(account: &'a Account, host: &Host) -> Option<&'a Role> {
    let profile = account.identities.profiles.get(host.launch.blueprint.profile.as_ref()?)?;
    account.identities.role(profile.role.as_ref()?)
}

fn has_usable_keys(account: &Account, host: &Host) -> bool {
    let (volumes, default) = (&host.launch.blueprint.volumes, &account.settings.default_ebs_key);
    let is_usable = |name: Option<&String>| {
        name.or(default.as_ref()).is_none_or(|it| Key::named(it).is_some_and(|key| key.is_usable()))
    };
    // With no volume named, the instance still has the image's own.
    (!volumes.is_empty() || is_usable(None))
        && volumes.iter().all(|volume| is_usable(volume.kms_key.as_ref()))
}
