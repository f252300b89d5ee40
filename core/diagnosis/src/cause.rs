use serde::Serialize;

/// Why an instance does not join, in the order in which a boot meets them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    ClassNotReady,
    UnusableKey,
    InstanceEnded,
    NotAnEksImage,
    UnsuitedUserData,
    OutdatedImage,
    BrokenDns,
    NoRouteOut,
    BlockedWayOut,
    MissingPolicy,
    BootError,
    StaleCluster,
    ApiServerBlocked,
    Unauthorised,
    NodeRejected,
}

impl Cause {
    /// What is wrong, if it is found.
    pub fn title(self) -> &'static str {
        self.words().0
    }

    /// What its check looks at.
    pub fn topic(self) -> &'static str {
        self.words().1
    }

    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::ClassNotReady => ("The node class is not ready", "node class"),
            Self::UnusableKey => ("A volume's KMS key cannot be used", "volume keys"),
            Self::InstanceEnded => ("EC2 ended the instance", "instance state"),
            Self::NotAnEksImage => ("The image is not made for EKS", "image"),
            Self::UnsuitedUserData => ("The user data does not suit the image", "user data format"),
            Self::OutdatedImage => ("The image is too old or too new", "image version"),
            Self::BrokenDns => ("The VPC's DNS settings do not suit EKS", "DNS"),
            Self::NoRouteOut => ("There is no route to AWS's APIs", "routes"),
            Self::BlockedWayOut => ("A firewall blocks the way to AWS's APIs", "firewalls to AWS"),
            Self::MissingPolicy => ("The node role lacks permissions", "role policies"),
            Self::BootError => ("The boot failed", "console"),
            Self::StaleCluster => ("The node is pointed at another cluster", "cluster details"),
            Self::ApiServerBlocked => ("The API server cannot be reached", "way to the API server"),
            Self::Unauthorised => ("The cluster does not accept the node role", "role mapping"),
            Self::NodeRejected => ("Karpenter does not accept the Node", "registration"),
        }
    }
}
