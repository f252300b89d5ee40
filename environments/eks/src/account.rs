//! The clients for one AWS account and region.

use std::time::Duration;

use anyhow::{Context, Result};
use aws_config::{
    AppName, BehaviorVersion, Region, SdkConfig, retry::RetryConfig, timeout::TimeoutConfig,
};
use plumbline_world::Progress;

use crate::error::{AwsResult, Called};

/// The SDK waits a random time below 1, 2, 4... seconds between attempts, and at most 20.
const ATTEMPTS: u32 = 8;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const ATTEMPT_TIMEOUT: Duration = Duration::from_secs(60);

/// The standard credential chain, with patient retries. Without `region`, the chain gives that too.
pub async fn sdk_config(region: Option<&str>) -> Result<SdkConfig> {
    let timeouts = TimeoutConfig::builder()
        .connect_timeout(CONNECT_TIMEOUT)
        .operation_attempt_timeout(ATTEMPT_TIMEOUT);
    let mut loader = aws_config::defaults(BehaviorVersion::latest())
        .app_name(AppName::new("plumbline")?)
        .retry_config(RetryConfig::standard().with_max_attempts(ATTEMPTS))
        .timeout_config(timeouts.build());
    if let Some(region) = region {
        loader = loader.region(Region::new(region.to_owned()));
    }
    let config = loader.load().await;
    config.region().context("no AWS region is set; name one, or set AWS_REGION")?;
    Ok(config)
}

pub(crate) struct Account {
    pub id: String,
    pub region: String,
    /// The ARN of whoever the credentials belong to.
    pub caller: String,
    pub config: SdkConfig,
    pub cloudformation: aws_sdk_cloudformation::Client,
    pub ec2: aws_sdk_ec2::Client,
    pub eks: aws_sdk_eks::Client,
    pub fis: aws_sdk_fis::Client,
    pub iam: aws_sdk_iam::Client,
    pub quotas: aws_sdk_servicequotas::Client,
    pub sqs: aws_sdk_sqs::Client,
}

impl Account {
    pub async fn sign_in(region: Option<&str>) -> Result<Self> {
        Self::with(sdk_config(region).await?).await
    }

    pub async fn with(config: SdkConfig) -> Result<Self> {
        let identity = aws_sdk_sts::Client::new(&config).get_caller_identity().send().await;
        let identity = identity.called("sts:GetCallerIdentity")?;
        Ok(Self {
            id: identity.account.context("STS named no account")?,
            region: config.region().map(ToString::to_string).unwrap_or_default(),
            caller: identity.arn.context("STS named no caller")?,
            cloudformation: aws_sdk_cloudformation::Client::new(&config),
            ec2: aws_sdk_ec2::Client::new(&config),
            eks: aws_sdk_eks::Client::new(&config),
            fis: aws_sdk_fis::Client::new(&config),
            iam: aws_sdk_iam::Client::new(&config),
            quotas: aws_sdk_servicequotas::Client::new(&config),
            sqs: aws_sdk_sqs::Client::new(&config),
            config,
        })
    }

    /// EC2 needs this role for any spot launch. The whole account shares it, so it is never removed.
    pub async fn allow_spot(&self, progress: &Progress) -> AwsResult<()> {
        let request = self.iam.create_service_linked_role().aws_service_name("spot.amazonaws.com");
        match request.send().await.called("iam:CreateServiceLinkedRole") {
            Ok(_) => progress("created the account's role AWSServiceRoleForEC2Spot"),
            Err(error) if error.is("InvalidInput") && error.says("has been taken") => {}
            Err(error) if error.is("AccessDenied") => {
                progress("may not create AWSServiceRoleForEC2Spot; spot works only if it exists");
            }
            Err(error) => return Err(error),
        }
        Ok(())
    }

    /// Such as `aws` or `aws-cn`.
    pub fn partition(&self) -> &str {
        self.caller.split(':').nth(1).unwrap_or("aws")
    }
}
