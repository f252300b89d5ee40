//! Kubelets for the instances of the fake AWS.
