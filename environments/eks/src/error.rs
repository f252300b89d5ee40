//! Turns the SDK's errors into one line that says what failed and what to do about it.

use std::{error::Error, fmt, iter};

use aws_credential_types::provider::error::CredentialsError;
use aws_smithy_runtime_api::client::result::SdkError;
use aws_smithy_types::error::metadata::ProvideErrorMetadata;

const EXPIRED: &[&str] = &["ExpiredToken", "ExpiredTokenException", "RequestExpired"];
const REJECTED: &[&str] = &[
    "AuthFailure",
    "InvalidClientTokenId",
    "InvalidSignatureException",
    "SignatureDoesNotMatch",
    "UnrecognizedClientException",
];
const DENIED: &[&str] = &["AccessDenied", "AccessDeniedException", "UnauthorizedOperation"];

/// A call to AWS that failed after all its retries.
#[derive(Debug)]
pub(crate) struct AwsError {
    action: &'static str,
    code: Option<String>,
    /// Never the raw response, which can echo a request's signature.
    message: String,
    found_no_credentials: bool,
}

pub(crate) type AwsResult<T> = Result<T, AwsError>;

impl AwsError {
    pub fn is(&self, code: &str) -> bool {
        self.code.as_deref() == Some(code)
    }

    pub fn says(&self, words: &str) -> bool {
        self.message.contains(words)
    }

    pub fn is_not_found(&self) -> bool {
        let code = self.code.as_deref().unwrap_or_default();
        code.contains("NotFound") || code == "NoSuchEntity"
    }

    /// No later call will fare better.
    pub fn is_about_credentials(&self) -> bool {
        self.found_no_credentials || self.is_any(EXPIRED) || self.is_any(REJECTED)
    }

    fn is_any(&self, codes: &[&str]) -> bool {
        codes.iter().any(|code| self.is(code))
    }

    fn hint(&self) -> Option<&'static str> {
        if self.found_no_credentials {
            Some("set AWS_PROFILE or the AWS_ACCESS_KEY_ID variables, or sign in again")
        } else if self.is_any(EXPIRED) {
            Some("the AWS credentials have expired; renew them")
        } else if self.is_any(REJECTED) {
            Some("AWS rejects these credentials; check them, the region and this machine's clock")
        } else if self.is_any(DENIED) {
            Some("docs/reference/eks.md lists the permissions that a run needs")
        } else {
            None
        }
    }
}

impl fmt::Display for AwsError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} failed: ", self.action)?;
        if let Some(code) = &self.code {
            write!(f, "{code}: ")?;
        }
        f.write_str(&self.message)?;
        self.hint().map_or(Ok(()), |hint| write!(f, " ({hint})"))
    }
}

impl Error for AwsError {}

pub(crate) trait Called<T> {
    /// `action` is named as in an IAM policy, such as `ec2:DescribeInstances`.
    fn called(self, action: &'static str) -> AwsResult<T>;
}

impl<T, E, R> Called<T> for Result<T, SdkError<E, R>>
where
    E: ProvideErrorMetadata + Error + 'static,
    R: fmt::Debug + 'static,
{
    fn called(self, action: &'static str) -> AwsResult<T> {
        self.map_err(|error| {
            let causes = || iter::successors(Some(&error as &dyn Error), |&cause| cause.source());
            let chain = || causes().map(ToString::to_string).collect::<Vec<_>>().join(": ");
            let message = error.message().map_or_else(chain, str::to_owned);
            AwsError {
                action,
                code: error.code().map(str::to_owned),
                message: message.lines().next().unwrap_or_default().to_owned(),
                found_no_credentials: causes().any(|cause| cause.is::<CredentialsError>()),
            }
        })
    }
}

/// For a call whose subject may already be gone.
pub(crate) fn unless_gone<T>(result: AwsResult<T>) -> AwsResult<Option<T>> {
    match result {
        Err(error) if error.is_not_found() => Ok(None),
        other => other.map(Some),
    }
}
