//! The local environment: a real control plane, a fake cloud and fake kubelets.
