//! Crashes that a release has fixed, and those that the controller's surroundings cause.

use plumbline_history::{Frame, Version};

const NIL: &str = "nil pointer";

struct KnownCrash {
    upstream: &'static str,
    /// A part of the panic's value.
    value: &'static str,
    /// The end of the name of the innermost function, if the value does not tell.
    function: Option<&'static str>,
    introduced: Version,
    /// The first fixed release of each line that got the fix, oldest first.
    fixed: &'static [Version],
}

const fn v1(minor: u16, patch: u16) -> Version {
    Version::new(1, minor, patch)
}

const CRASHES: [KnownCrash; 5] = [
    KnownCrash {
        upstream: "core#1763",
        value: NIL,
        function: Some("filterOutSameType"),
        introduced: Version::new(0, 37, 0),
        fixed: &[v1(0, 7), v1(1, 0)],
    },
    KnownCrash {
        upstream: "core#2472",
        value: NIL,
        function: Some("firstNConsolidationOption"),
        introduced: v1(6, 0),
        fixed: &[v1(7, 0)],
    },
    KnownCrash {
        upstream: "core#2515",
        value: NIL,
        function: Some("hashSelector"),
        introduced: v1(7, 0),
        fixed: &[v1(7, 1)],
    },
    KnownCrash {
        upstream: "core#2517",
        value: "invalid CPU_REQUESTS",
        function: None,
        introduced: v1(7, 0),
        fixed: &[v1(7, 1)],
    },
    KnownCrash {
        upstream: "aws#9080",
        value: NIL,
        function: Some("CapacityReservationFromEC2"),
        introduced: v1(10, 0),
        fixed: &[v1(10, 1), v1(11, 2), v1(12, 0)],
    },
];

/// The bug and the nearest release that fixes it, unless this release is known not to have it.
pub fn fix(
    value: &str,
    frames: &[Frame],
    release: Option<Version>,
) -> Option<(&'static str, Version)> {
    let is_in = |name| frames.first().is_some_and(|frame| frame.function.ends_with(name));
    let crash =
        CRASHES.iter().find(|it| value.contains(it.value) && it.function.is_none_or(is_in))?;
    let release = release.unwrap_or(crash.introduced);
    let line = |version: &Version| (version.major, version.minor);
    let fixed = *crash.fixed.iter().find(|fixed| line(fixed) >= line(&release))?;
    (crash.introduced..fixed).contains(&release).then_some((crash.upstream, fixed))
}

/// For a controller that stops on purpose.
pub fn cure(text: &str) -> Option<&'static str> {
    const CURES: [(&[&str], &str); 9] = [
        (
            &["leader election lost"],
            "It could not renew its Lease in time. Check the API server's latency and throttling, and that the pod is not starved of CPU.",
        ),
        (
            &[
                "AccessDenied",
                "Unauthorized",
                "WebIdentity",
                "credentials",
                "NoCredentialProviders",
            ],
            "It has no working AWS credentials, or lacks a permission. Check the role of its service account, and that it can reach STS.",
        ),
        (
            &["NonExistentQueue", "QueueDoesNotExist"],
            "Create the interruption queue, or correct settings.interruptionQueue, which takes the queue's name and not its URL.",
        ),
        (
            &["region from", "GetRegion", "EC2MetadataError", "ec2imds"],
            "It cannot reach instance metadata to learn its region. Set AWS_REGION in the controller's environment.",
        ),
        (
            &[
                "no matches for kind",
                "failed to setup nodeclaim",
                "could not find the requested resource",
            ],
            "Install the CRDs of this release, as with the karpenter-crd chart. Helm does not upgrade those of the main chart.",
        ),
        (
            &["validating cli flags", "validating options", "parsing flags", "missing field"],
            "Correct the setting that the message names, in the chart's values or the controller's environment.",
        ),
        (
            &["kubelet compatibility annotation", "v1beta1-kubelet-conversion"],
            "Move each NodePool's kubelet settings to its EC2NodeClass and remove the compatibility annotation, as the v1 migration guide says.",
        ),
        (
            &["i/o timeout", "no such host", "connection refused", "send request failed"],
            "It cannot reach the address in the message. If cluster DNS runs on Karpenter's own nodes, set dnsPolicy to Default. In a private cluster, check the VPC endpoints.",
        ),
        (
            &["cluster endpoint"],
            "Check settings.clusterName, and allow eks:DescribeCluster or set settings.clusterEndpoint.",
        ),
    ];
    let matches = |signs: &[&str]| signs.iter().any(|sign| text.contains(sign));
    CURES.into_iter().find(|(signs, _)| matches(signs)).map(|(_, cure)| cure)
}
