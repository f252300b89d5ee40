//! What is the same in every cluster, and so is never renamed.

use std::{collections::HashSet, sync::LazyLock};

use super::pattern;

/// The words of Karpenter's, Kubernetes' and AWS's own names and messages. A user's name that is
/// one of them tells nothing, and to rename it would garble what `check` reads.
const WORDS: &str = "
    a access agent al2 al2023 all allowed amazon amazonaws amd64 ami amis an and annotated api app
    application apps arch arm64 arn assumed at attachment auth autoscaler autoscaling available aws
    azure batch beta blocked blocking boundary bottlerocket budget budgets by cache call cannot
    capacity change check claim class cloud cloudprovider cluster cni collected collection com
    command commit component compute condition consolidation consolidatable context control
    controller controllers core coredns could count cpu create created critical csi daemon daemonset
    data debug decision default delete deleted deletion demand denied deployment describe
    disrupt disrupted disrupting disruption discovery dkr dns do domain drain drift drifted driver
    ebs ec2 ec2nodeclass ecr eks empty ephemeral error event events evict eviction exists expired
    expiration failed failure false family fargate finalizer fleet for found from garbage
    garbagecollection generation get github go gpu group hash health host hostname http https iam
    id image in info initialization initialized initiating instance instances interruption internal
    io ip is k8s karpenter key kms kube kubelet kubernetes label labels large launch launched
    launching leader lease lifecycle limit limits linux list liveness log machine main managed
    manager medium memory message metadata metal metrics micro name namespace nano net network new
    no node nodeclaim nodeclaims nodeclass nodegroup nodepool nodepools nodes none not nvidia of on
    operator optimized or os owned panic part pdb pkg plane pod pods policy pool pressure pricing
    priority private profile protection provider provisioner provisioning proxy public queue ready
    reason rebalance reconcile reconciler region registered registration release replace replacement
    replica request requests requirements reserved resource resources revision role runtime
    schedule scheduled scheduler scheduling security server service sh sigs size small spot sqs ssm
    standard start starting state static statefulset status storage sts subnet subnets succeeded sync system
    tag tagging taint tainted template terminate terminating termination the time timeout to
    topology true type types unavailable underutilized unhealthy uninitialized unreachable
    unregistered unschedulable update user validation version volume waiting warn watch windows with
    worker x86 xlarge zone
";

/// A number, a single letter or a common word.
pub fn is_common(word: &str) -> bool {
    static COMMON: LazyLock<HashSet<&str>> = LazyLock::new(|| WORDS.split_whitespace().collect());
    word.len() < 2
        || pattern!("^v?[0-9]+$").is_match(word)
        || COMMON.contains(word.to_ascii_lowercase().as_str())
}

/// An instance type, a region or a zone, a quantity or a duration, or a time.
pub fn is_public_token(token: &str) -> bool {
    pattern!(
        r"^(?:[a-z][a-z0-9-]*[0-9][a-z0-9-]*\.(?:nano|micro|small|medium|[0-9]*x?large|metal(?:-[0-9]+xl)?)",
        r"|(?:us|eu|ap|sa|ca|me|af|il|mx|cn)-(?:gov-)?(?:north|south|central)?(?:east|west)?-[0-9][a-z]?",
        r"|(?:[0-9.]+(?:[KMGT]i?|[hmsk]|ms))+|[0-9-]{10}T[0-9]{2}|[0-9.]+Z)$",
    )
    .is_match(token)
}

/// Whether Kubernetes, Karpenter or AWS defines this label's key.
pub fn is_public_domain(key: &str) -> bool {
    let is_users = key.starts_with("node-role.") || key.starts_with("node-restriction.");
    !is_users
        && pattern!(
            r"^(?:[a-z0-9.-]+\.)?(?:kubernetes\.io|k8s\.io|k8s\.aws|karpenter\.sh|amazonaws\.com)/"
        )
        .is_match(key)
}

/// Whether this label tells of hardware or of a place in the cloud.
pub fn has_public_values(key: &str) -> bool {
    pattern!(
        r"^(?:karpenter\.k8s\.aws/instance-|topology\.(?:kubernetes\.io|k8s\.aws)/",
        r"|karpenter\.sh/capacity-type$|(?:node\.|beta\.)?kubernetes\.io/(?:arch|os|instance-type)$)",
    )
    .is_match(key)
}
