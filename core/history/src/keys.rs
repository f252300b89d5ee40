//! Labels, annotations, taints and finalizers that mean something to Karpenter or to Plumbline.

/// Takes the place of [`NODE_POOL`] before v0.32.
pub const PROVISIONER: &str = "karpenter.sh/provisioner-name";
pub const NODE_POOL: &str = "karpenter.sh/nodepool";
pub const NODE_CLAIM: &str = "karpenter.sh/nodeclaim";
pub const NODE_CLASS: &str = "karpenter.k8s.aws/ec2nodeclass";
pub const CAPACITY_TYPE: &str = "karpenter.sh/capacity-type";
pub const INSTANCE_CATEGORY: &str = "karpenter.k8s.aws/instance-category";
pub const INSTANCE_TYPE: &str = "node.kubernetes.io/instance-type";
pub const ZONE: &str = "topology.kubernetes.io/zone";
pub const ARCHITECTURE: &str = "kubernetes.io/arch";
pub const HOSTNAME: &str = "kubernetes.io/hostname";
pub const REGISTERED: &str = "karpenter.sh/registered";
pub const INITIALIZED: &str = "karpenter.sh/initialized";

pub const DO_NOT_DISRUPT: &str = "karpenter.sh/do-not-disrupt";
pub const TERMINATION_DEADLINE: &str = "karpenter.sh/nodeclaim-termination-timestamp";

pub const UNREGISTERED_TAINT: &str = "karpenter.sh/unregistered";
pub const DISRUPTED_TAINT: &str = "karpenter.sh/disrupted";

pub const TERMINATION_FINALIZER: &str = "karpenter.sh/termination";

/// The tag by which subnets and security groups are found; its value is the cluster's name.
pub const DISCOVERY_TAG: &str = "karpenter.sh/discovery";
pub const CLUSTER_TAG: &str = "eks:eks-cluster-name";

/// The label, and on a shared cluster the taint, that marks what one scenario owns.
pub const SCOPE: &str = "plumbline.test/scope";
/// The label that ties a pod to its workload.
pub const WORKLOAD: &str = "plumbline.test/workload";
/// A pod annotation: the seconds that its containers take to exit once asked to.
pub const EXIT_SECONDS: &str = "plumbline.test/exit-seconds";
