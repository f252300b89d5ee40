//! Pulls a released Karpenter from its OCI registry.
