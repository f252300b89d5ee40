//! The environment of a cluster where Karpenter already runs.
