//! Whether an instance gets as far as a kubelet that the cluster accepts.
//!
//! It is worked out from the same facts that the API serves, in the order that a boot meets them.

mod console;

pub use console::boot_log;
use plumbline_diagnosis::Bootstrap;

use super::{
    Account, Host,
    identities::{Role, WORKER_POLICY},
    images::Os,
    keys::Key,
    network::Interface,
};
use crate::Dns;

/// Why an instance does not join.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JoinFailure {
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

pub fn first_join_failure(account: &Account, host: &Host) -> Option<JoinFailure> {
    let (launch, network) = (&host.launch, &account.network);
    let user_data = String::from_utf8_lossy(&launch.template.user_data);
    let bootstrap = Bootstrap::read(&user_data);
    let role = role(account, host);
    let interface = Interface {
        subnet: &launch.subnet,
        address: host.private_ip,
        has_public_ip: host.public_ip().is_some(),
        group_ids: &launch.template.group_ids,
    };
    let steps = [
        (has_usable_keys(account, host), JoinFailure::UnusableKey),
        (launch.image.os != Os::PlainLinux, JoinFailure::NotAnEksImage),
        (
            bootstrap.formats.first() == launch.image.os.format().as_ref(),
            JoinFailure::UnsuitedUserData,
        ),
        (launch.image.knows(launch.instance_type), JoinFailure::UnknownInstanceType),
        (account.settings.dns == Dns::Working, JoinFailure::BrokenDns),
        (network.has_route_to_ec2(&interface), JoinFailure::NoRouteOut),
        (network.allows_to_ec2(&interface), JoinFailure::BlockedWayOut),
        (role.is_some_and(|it| it.policies.contains(&WORKER_POLICY)), JoinFailure::MissingPolicy),
        (account.cluster.is_named_by(&bootstrap), JoinFailure::StaleCluster),
        (network.allows_to_api_server(&interface), JoinFailure::ApiServerBlocked),
        (role.is_some_and(|it| account.cluster.accepts_as_node(it)), JoinFailure::Unauthorised),
    ];
    steps.into_iter().find_map(|(passes, failure)| (!passes).then_some(failure))
}

fn role<'a>(account: &'a Account, host: &Host) -> Option<&'a Role> {
    let profile = account.identities.profiles.get(host.launch.template.profile.as_ref()?)?;
    account.identities.role(profile.role.as_ref()?)
}

fn has_usable_keys(account: &Account, host: &Host) -> bool {
    let (volumes, default) = (&host.launch.template.volumes, &account.settings.default_ebs_key);
    let is_usable = |name: Option<&String>| {
        name.or(default.as_ref()).is_none_or(|it| Key::named(it).is_some_and(|key| key.is_usable()))
    };
    // With no volume named, the instance still has the image's own.
    (!volumes.is_empty() || is_usable(None))
        && volumes.iter().all(|volume| is_usable(volume.kms_key.as_ref()))
}
