//! The kind environment, with a fake cloud and fake kubelets.
