//! The EKS environment, through the AWS SDK.
