//! What a boot leaves on the serial console.
//!
//! A kubelet logs to the journal, so what only it runs into leaves a console that looks healthy.

use plumbline_diagnosis::{Bootstrap, Format};

use super::JoinFailure;
use crate::{
    Dns, REGION,
    account::{Host, images::Os},
};

pub fn boot_log(host: &Host, dns: Dns) -> Vec<String> {
    let os = host.launch.image.os;
    let (banner, program) = match os {
        Os::Al2023 | Os::PlainLinux => ("Amazon Linux 2023", "nodeadm[1480]"),
        Os::Al2 => ("Amazon Linux 2", "user-data"),
        Os::Bottlerocket => ("Bottlerocket OS", "pluto[1210]"),
    };
    let mut lines = vec![
        format!("[    0.000000] DMI: Amazon EC2 {}/, BIOS 1.0", host.launch.instance_type.name),
        format!("Welcome to {banner}!"),
    ];
    match host.join_failure.and_then(|failure| error_line(host, failure, dns, program)) {
        Some(error) => lines.extend([error, failed_unit(os).into()]),
        None => lines.push("[  OK  ] Started kubelet.service - Kubernetes Kubelet.".into()),
    }
    lines
}

fn error_line(host: &Host, failure: JoinFailure, dns: Dns, program: &str) -> Option<String> {
    let error = match failure {
        JoinFailure::NotAnEksImage | JoinFailure::UnsuitedUserData => {
            return Some(user_data_error(host));
        }
        JoinFailure::UnknownInstanceType => {
            format!("No entry for {} in /etc/eks/eni-max-pods.txt", host.launch.instance_type.name)
        }
        JoinFailure::BrokenDns if dns == Dns::NoResolver => {
            format!("dial tcp: lookup ec2.{REGION}.amazonaws.com: no such host")
        }
        JoinFailure::NoRouteOut | JoinFailure::BlockedWayOut => {
            let url = format!("https://ec2.{REGION}.amazonaws.com/");
            match host.launch.image.os {
                Os::Al2 => format!("Connect timeout on endpoint URL: \"{url}\""),
                _ => format!(
                    "operation error EC2: DescribeInstances, Post \"{url}\": dial tcp: i/o timeout"
                ),
            }
        }
        JoinFailure::MissingPolicy => {
            "operation error EC2: DescribeInstances, api error UnauthorizedOperation: \
             You are not authorized to perform this operation."
                .into()
        }
        JoinFailure::UnusableKey
        | JoinFailure::BrokenDns
        | JoinFailure::StaleCluster
        | JoinFailure::ApiServerBlocked
        | JoinFailure::Unauthorised => return None,
    };
    Some(format!("{program}: {error}"))
}

/// What an image says of user data that is not meant for it.
fn user_data_error(host: &Host) -> String {
    let user_data = String::from_utf8_lossy(&host.launch.template.user_data);
    let error = match (host.launch.image.os, Bootstrap::read(&user_data).formats.first()) {
        (Os::Bottlerocket, _) => "early-boot-config[980]: Error parsing TOML user data",
        (Os::Al2023, Some(Format::BootstrapScript)) => {
            "user-data: !!!!!!!!!! ERROR: bootstrap.sh has been removed from AL2023-based EKS AMIs."
        }
        (Os::Al2023, _) => "nodeadm[1480]: could not find NodeConfig within UserData",
        (_, Some(Format::BootstrapScript)) => {
            "user-data: /etc/eks/bootstrap.sh: No such file or directory"
        }
        (_, Some(Format::NodeConfig)) => {
            "cloud-init[1650]: __init__.py[WARNING]: Unhandled unknown content-type \
             (application/node.eks.aws) userdata"
        }
        _ => {
            "cloud-init[1650]: __init__.py[WARNING]: Unhandled non-multipart \
             (text/x-not-multipart) userdata"
        }
    };
    error.into()
}

fn failed_unit(os: Os) -> &'static str {
    match os {
        Os::Al2023 => "[FAILED] Failed to start nodeadm-config.service - EKS Nodeadm Config.",
        Os::Al2 | Os::PlainLinux => "cloud-init[1650]: Cloud-init finished.",
        Os::Bottlerocket => "[DEPEND] Dependency failed for Kubelet.",
    }
}
