//! What a boot leaves on the serial console.
//!
//! A kubelet logs to the journal, so what only it runs into leaves a console that looks healthy.

use super::{Obstacle, UserData};
use crate::{
    Dns, REGION,
    account::{Host, images::System},
};

pub fn transcript(host: &Host, dns: Dns) -> Vec<String> {
    let system = host.launch.image.system;
    let (banner, program) = match system {
        System::Al2023 | System::PlainLinux => ("Amazon Linux 2023", "nodeadm[1480]"),
        System::Al2 => ("Amazon Linux 2", "user-data"),
        System::Bottlerocket => ("Bottlerocket OS", "pluto[1210]"),
    };
    let mut lines = vec![
        format!("[    0.000000] DMI: Amazon EC2 {}/, BIOS 1.0", host.launch.instance_type.name),
        format!("Welcome to {banner}!"),
    ];
    let failure = host.obstacle.and_then(|obstacle| failure(host, obstacle, dns, program));
    match failure {
        Some(complaint) => lines.extend([complaint, failed_unit(system).into()]),
        None => lines.push("[  OK  ] Started kubelet.service - Kubernetes Kubelet.".into()),
    }
    lines
}

fn failure(host: &Host, obstacle: Obstacle, dns: Dns, program: &str) -> Option<String> {
    let complaint = match obstacle {
        Obstacle::NotAnEksImage | Obstacle::UnsuitedUserData => return Some(misreading(host)),
        Obstacle::UnknownInstanceType => {
            format!("No entry for {} in /etc/eks/eni-max-pods.txt", host.launch.instance_type.name)
        }
        Obstacle::BrokenDns if dns == Dns::NoResolver => {
            format!("dial tcp: lookup ec2.{REGION}.amazonaws.com: no such host")
        }
        Obstacle::NoRouteOut | Obstacle::BlockedWayOut => {
            let url = format!("https://ec2.{REGION}.amazonaws.com/");
            match host.launch.image.system {
                System::Al2 => format!("Connect timeout on endpoint URL: \"{url}\""),
                _ => format!(
                    "operation error EC2: DescribeInstances, Post \"{url}\": dial tcp: i/o timeout"
                ),
            }
        }
        Obstacle::MissingPolicy => {
            "operation error EC2: DescribeInstances, api error UnauthorizedOperation: \
             You are not authorized to perform this operation."
                .into()
        }
        Obstacle::UnusableKey
        | Obstacle::BrokenDns
        | Obstacle::StaleCluster
        | Obstacle::ApiServerBlocked
        | Obstacle::Unauthorised => return None,
    };
    Some(format!("{program}: {complaint}"))
}

/// What an image says of user data that is not meant for it.
fn misreading(host: &Host) -> String {
    let written_for = UserData::read(&host.launch.blueprint.user_data).written_for;
    let complaint = match (host.launch.image.system, written_for) {
        (System::Bottlerocket, _) => "early-boot-config[980]: Error parsing TOML user data",
        (System::Al2023, Some(System::Al2)) => {
            "user-data: !!!!!!!!!! ERROR: bootstrap.sh has been removed from AL2023-based EKS AMIs."
        }
        (System::Al2023, _) => "nodeadm[1480]: could not find NodeConfig within UserData",
        (_, Some(System::Al2)) => "user-data: /etc/eks/bootstrap.sh: No such file or directory",
        (_, Some(System::Al2023)) => {
            "cloud-init[1650]: __init__.py[WARNING]: Unhandled unknown content-type \
             (application/node.eks.aws) userdata"
        }
        _ => {
            "cloud-init[1650]: __init__.py[WARNING]: Unhandled non-multipart \
             (text/x-not-multipart) userdata"
        }
    };
    complaint.into()
}

fn failed_unit(system: System) -> &'static str {
    match system {
        System::Al2023 => "[FAILED] Failed to start nodeadm-config.service - EKS Nodeadm Config.",
        System::Al2 | System::PlainLinux => "cloud-init[1650]: Cloud-init finished.",
        System::Bottlerocket => "[DEPEND] Dependency failed for Kubelet.",
    }
}
