//! An AWS account on loopback, for testing the EKS environment.
